import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { asCallError } from "../api/errors";
import { Cell, useCell } from "../state/cell";
import { refreshNow } from "../state/loading";
import { Button } from "./controls";
import { Note, Prose } from "./layout";

interface DialogProps {
  title: string;
  /** A drawer slides over the page's side. */
  shape?: "drawer" | "wide";
  beside?: ComponentChildren;
  tools?: ComponentChildren;
  onClose: () => void;
  children: ComponentChildren;
}

export function Dialog({
  title,
  shape,
  beside,
  tools,
  onClose,
  children,
}: DialogProps): JSX.Element {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    (dialog?.querySelector<HTMLElement>("form :is(input, select)") ?? dialog)?.focus();
    // Closing gives the focus back to where it was.
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      class={shape}
      aria-label={title}
      tabIndex={-1}
      onClose={() => {
        // The event also follows its removal, when another dialog may have taken its place.
        if (ref.current) onClose();
      }}
      onMouseDown={(event) => {
        if (event.target === ref.current) onClose();
      }}
    >
      <header>
        <h2>{title}</h2>
        {beside}
        <div class="tools">
          {tools}
          <Button label="Close" icon="close" compact tone="quiet" onClick={onClose} />
        </div>
      </header>
      <div class="body">{children}</div>
    </dialog>
  );
}

const toast = new Cell<readonly string[]>([]);
let toastTimer: ReturnType<typeof setTimeout> | undefined;

export function showToast(lines: readonly string[]): void {
  toast.set(lines);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.set([]), 4000 * lines.length);
}

export function Toast(): JSX.Element {
  return (
    <div class="toast" role="status">
      {useCell(toast).map((line) => (
        <p key={line}>
          <Prose text={line} />
        </p>
      ))}
    </div>
  );
}

interface FormDialogProps {
  title: string;
  verb: string;
  tone?: "danger";
  /** Gives the lines that say what has happened. If it throws, the dialog stays, with the error. */
  onSubmit: () => Promise<readonly string[]> | readonly string[];
  onClose: () => void;
  children: ComponentChildren;
}

export function FormDialog({
  title,
  verb,
  tone,
  onSubmit,
  onClose,
  children,
}: FormDialogProps): JSX.Element {
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState("");
  const submit = async (): Promise<void> => {
    setBusy(true);
    try {
      showToast(await onSubmit());
      onClose();
    } catch (thrown) {
      setError(asCallError(thrown).message);
    }
    setBusy(false);
    refreshNow();
  };
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          void submit();
        }}
      >
        {children}
        {error && (
          <Note tone="failed">
            <p role="alert">
              <Prose text={error} />
            </p>
          </Note>
        )}
        <footer>
          <Button label="Cancel" onClick={onClose} />
          <Button label={verb} tone={tone ?? "primary"} disabled={isBusy} />
        </footer>
      </form>
    </Dialog>
  );
}
