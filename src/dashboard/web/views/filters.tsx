import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Axis } from "../model/axis";
import { type Field, findField } from "../model/fields";
import { type Brush, describeBrush, withBrush } from "../model/filter";
import { formatValue } from "../model/format";
import { useOption } from "../state/route";
import { setBrushes, type StudyView } from "../state/study_view";
import { Check } from "../ui/controls";
import { FormDialog } from "../ui/dialog";
import { Icon } from "../ui/icon";

function Chip({
  name,
  text,
  onRemove,
}: {
  name: string;
  text: string;
  onRemove: () => void;
}): JSX.Element {
  return (
    <button
      type="button"
      class="chip"
      title="Remove this filter"
      aria-label={`Remove the filter ${name}: ${text}`}
      onClick={onRemove}
    >
      <span>
        <b>{name}</b> {text}
      </span>
      <Icon name="close" />
    </button>
  );
}

export function FilterChips({ view }: { view: StudyView }): JSX.Element {
  const [query, setQuery] = useOption("q");
  return (
    <div class="chips">
      {[...view.brushes].map(([key, brush]) => (
        <Chip
          key={key}
          name={findField(view.fields.all, key)?.label ?? key}
          text={describeBrush(brush)}
          onRemove={() => setBrushes(withBrush(view.brushes, key, undefined))}
        />
      ))}
      {query && <Chip name="Search" text={query} onRemove={() => setQuery("")} />}
    </div>
  );
}

interface FilterDialogProps {
  view: StudyView;
  field: Field;
  axis: Axis;
  onClose: () => void;
}

/** A brush by keyboard, and with exact bounds. */
export function FilterDialog({
  view,
  field,
  axis: { levels },
  onClose,
}: FilterDialogProps): JSX.Element {
  const given = view.brushes.get(field.key);
  const [kept, setKept] = useState(given?.in ?? levels ?? []);
  const [bounds, setBounds] = useState({
    min: String(given?.min ?? ""),
    max: String(given?.max ?? ""),
  });
  const brush = (): Brush | undefined => {
    if (levels) return kept.length < levels.length ? { in: kept } : undefined;
    const [min, max] = [bounds.min, bounds.max].map((text) => (text ? Number(text) : undefined));
    return bounds.min || bounds.max ? { min, max } : undefined;
  };
  const apply = (): string[] => {
    setBrushes(withBrush(view.brushes, field.key, brush()));
    return [];
  };
  return (
    <FormDialog title={`Filter by ${field.label}`} verb="Apply" onSubmit={apply} onClose={onClose}>
      {levels?.map((level) => (
        <Check
          key={level}
          checked={kept.includes(level)}
          onChange={(checked) =>
            setKept(checked ? [...kept, level] : kept.filter((each) => each !== level))
          }
        >
          {formatValue(level, 8)}
        </Check>
      )) ?? (
        <div class="fields">
          {(["min", "max"] as const).map((end) => (
            <label key={end} class="field">
              <span>{end === "min" ? "At least" : "At most"}</span>
              <input
                type="number"
                step="any"
                value={bounds[end]}
                onInput={(event) => setBounds({ ...bounds, [end]: event.currentTarget.value })}
              />
            </label>
          ))}
        </div>
      )}
    </FormDialog>
  );
}
