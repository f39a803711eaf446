import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call, newRequestId } from "../api/source";
import type { ParameterSpec, ParameterValue } from "../api/types";
import type { Field } from "../model/fields";
import type { Row } from "../model/rows";
import { domainText, levelsOf, progressOf } from "../model/study";
import { valueOf } from "../model/values";
import type { StudyView } from "../state/study_view";
import { FormDialog } from "../ui/dialog";
import { Note } from "../ui/layout";

type Texts = ReadonlyMap<string, string>;

function firstText({ spec, get }: Field, from?: Row): string {
  const fallback = spec?.defaultValue ? valueOf(spec.defaultValue) : spec && levelsOf(spec)?.[0];
  const value = from && get(from);
  const isListed = value !== undefined && ((spec && levelsOf(spec))?.includes(value) ?? true);
  return String((isListed ? value : fallback) ?? "");
}

function isActive(
  spec: ParameterSpec | undefined,
  fields: readonly Field[],
  texts: Texts,
): boolean {
  if (!spec?.when) return true;
  const { parent = "", values = [] } = spec.when;
  const parentSpec = fields.find((field) => field.label === parent)?.spec;
  return (
    isActive(parentSpec, fields, texts) &&
    values.some((value) => String(valueOf(value)) === texts.get(parent))
  );
}

/** The server converts text to a parameter's type. Outside a search space there is none, so the text decides. */
function typed({ spec }: Field, text: string): ParameterValue {
  if (spec) return { stringValue: text };
  if (/^-?\d+$/.test(text)) return { intValue: text };
  try {
    const value: unknown = JSON.parse(text);
    if (typeof value === "number") return { doubleValue: value };
    if (typeof value === "boolean") return { boolValue: value };
    return typeof value === "string" ? { stringValue: value } : { jsonValue: text };
  } catch {
    return { stringValue: text };
  }
}

function Input({
  field: { label, spec },
  text,
  onChange,
}: {
  field: Field;
  text: string;
  onChange: (text: string) => void;
}): JSX.Element {
  const levels = spec && levelsOf(spec);
  return (
    <label class="field">
      <span>
        {label} {spec && !levels && <small>{domainText(spec)}</small>}
      </span>
      {levels ? (
        <select value={text} onChange={(event) => onChange(event.currentTarget.value)}>
          {levels.map((level) => (
            <option key={level} value={level}>
              {level}
            </option>
          ))}
        </select>
      ) : (
        <input
          value={text}
          placeholder={spec && "The default"}
          spellcheck={false}
          onInput={(event) => onChange(event.currentTarget.value)}
        />
      )}
    </label>
  );
}

/** `from` is the trial whose parameters it starts with. */
export function EnqueueDialog({
  view,
  from,
  onClose,
}: {
  view: StudyView;
  from?: Row;
  onClose: () => void;
}): JSX.Element {
  const hasSpace = view.fields.parameters.some((field) => field.spec);
  const fields = view.fields.parameters.filter((field) => Boolean(field.spec) === hasSpace);
  const [texts, setTexts] = useState<Texts>(
    () => new Map(fields.map((field) => [field.label, firstText(field, from)])),
  );
  const [name, setName] = useState("");
  // The same for every try, so that a lost answer does not queue it twice.
  const [requestId] = useState(newRequestId);
  const active = fields.filter((field) => isActive(field.spec, fields, texts));
  const { existing } = progressOf(view.study);
  const isSpent = existing >= (view.study.config?.hyperparameters?.maxTrials ?? Infinity);

  const enqueue = async (): Promise<string[]> => {
    const given = active.flatMap((field) => {
      const text = texts.get(field.label) ?? "";
      return text || field.spec?.type === "CATEGORICAL"
        ? [[field.label, typed(field, text)] as const]
        : [];
    });
    const request = {
      parent: view.name,
      runs: [{ name, params: Object.fromEntries(given) }],
      requestId,
    };
    const { trials, warnings = [] } = await call("EnqueueTrials", request);
    return [`Trial ${trials?.[0]?.id ?? ""} is queued.`, ...warnings];
  };

  return (
    <FormDialog title="Enqueue a trial" verb="Enqueue" onSubmit={enqueue} onClose={onClose}>
      {from && <p class="hint">It starts from the parameters of trial {from.id}.</p>}
      <div class="fields">
        {active.map((field) => (
          <Input
            key={field.key}
            field={field}
            text={texts.get(field.label) ?? ""}
            onChange={(text) => setTexts(new Map(texts).set(field.label, text))}
          />
        ))}
        <label class="field">
          <span>
            Name <small>optional</small>
          </span>
          <input value={name} onInput={(event) => setName(event.currentTarget.value)} />
        </label>
      </div>
      {isSpent && (
        <Note tone="warning">The budget is spent. Raise it, or discard a trial, to make room.</Note>
      )}
    </FormDialog>
  );
}
