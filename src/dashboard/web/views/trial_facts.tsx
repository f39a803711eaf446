// What the best trial's card and a trial's own view both show.

import type { JSX } from "preact";
import type { Study, Trial } from "../api/types";
import { commandOf, paramsJson } from "../model/command";
import type { Field } from "../model/fields";
import type { Row } from "../model/rows";
import { isOutside } from "../model/study";
import type { StudyView } from "../state/study_view";
import { Snippet } from "../ui/controls";
import type { Fact } from "../ui/layout";

/** Rounded, with the exact value in its tooltip. */
export function FieldValue({ field, row }: { field: Field; row: Row }): JSX.Element {
  const value = field.get(row);
  if (value === undefined) return <span class="muted">{field.format(value)}</span>;
  const outside = isOutside(field.spec, value);
  return (
    <span
      class={outside ? "outside" : undefined}
      title={outside ? `${value} is outside the present search space` : String(value)}
    >
      {field.format(value)}
    </span>
  );
}

export function factsOf(fields: readonly Field[], row: Row): Fact[] {
  return fields
    .filter((field) => field.get(row) !== undefined)
    .map((field) => ({ name: field.label, value: <FieldValue field={field} row={row} /> }));
}

export function parameterFacts(view: StudyView, row: Row): Fact[] {
  return factsOf(view.fields.parameters, row);
}

/** Its command or, if a client ran it, its parameters. */
export function Command({ study, trial }: { study: Study; trial: Trial }): JSX.Element | null {
  const command = commandOf(study, trial);
  if (command) return <Snippet text={command} what="the command" />;
  return trial.params ? <Snippet text={paramsJson(trial)} what="the parameters" /> : null;
}
