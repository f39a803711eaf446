import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Field } from "../model/fields";
import { Icon, type IconName } from "./icon";

interface ButtonProps {
  label: string;
  icon?: IconName;
  /** Shows only the icon. */
  compact?: boolean;
  tone?: "primary" | "danger" | "quiet";
  disabled?: boolean;
  /** Without it, the button submits its form. */
  onClick?: () => void;
}

export function Button({
  label,
  icon,
  compact,
  tone,
  disabled,
  onClick,
}: ButtonProps): JSX.Element {
  return (
    <button
      type={onClick ? "button" : "submit"}
      class={`button ${tone ?? ""} ${compact ? "compact" : ""}`}
      aria-label={compact ? label : undefined}
      title={compact ? label : undefined}
      disabled={disabled}
      onClick={onClick}
    >
      {icon && <Icon name={icon} />}
      {!compact && label}
    </button>
  );
}

/** The clipboard's API is missing from a page that is neither local nor encrypted. */
async function copy(text: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    const fill = (event: ClipboardEvent): void => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill, { once: true });
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- nothing else works there
    document.execCommand("copy");
  }
}

export function CopyButton({
  text,
  ...props
}: Omit<ButtonProps, "onClick"> & { text: () => string }): JSX.Element {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(setCopied, 1500, false);
    return () => clearTimeout(timer);
  }, [copied]);
  return (
    <Button
      {...props}
      icon={copied ? "check" : (props.icon ?? "copy")}
      onClick={() => {
        void copy(text());
        setCopied(true);
      }}
    />
  );
}

/** Text to paste. */
export function Snippet({ text, what }: { text: string; what: string }): JSX.Element {
  return (
    <span class="snippet">
      {/* Each word is a box, or a line could end within a flag's dashes. */}
      <code>
        {text.split(/( +)/).map((part, i) => (i % 2 ? part : <span key={i}>{part}</span>))}
      </code>
      <CopyButton label={`Copy ${what}`} compact tone="quiet" text={() => text} />
    </span>
  );
}

interface SelectProps {
  label: string;
  /** Shown before it; `label` is for screen readers. */
  prefix?: string;
  value: string;
  options: readonly Pick<Field, "key" | "label">[];
  onChange: (key: string) => void;
}

export function Select({ label, prefix, value, options, onChange }: SelectProps): JSX.Element {
  return (
    <span class="select">
      {prefix && <span aria-hidden="true">{prefix}</span>}
      <select
        aria-label={label}
        value={value}
        onChange={(event) => onChange(event.currentTarget.value)}
      >
        {options.map((option) => (
          <option key={option.key} value={option.key}>
            {option.label}
          </option>
        ))}
      </select>
    </span>
  );
}

interface CheckProps {
  checked: boolean;
  onChange: (checked: boolean) => void;
  children: ComponentChildren;
}

export function Check({ checked, onChange, children }: CheckProps): JSX.Element {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={checked}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      <span>{children}</span>
    </label>
  );
}

export function Search({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (text: string) => void;
}): JSX.Element {
  return (
    <span class="search">
      <Icon name="search" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={value}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </span>
  );
}
