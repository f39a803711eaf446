import { greatest } from "d3-array";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { SERIES } from "../charts/palette";
import { alignedIn, type Field, ID, STATE } from "../model/fields";
import { countOf } from "../model/format";
import { hasResult, kindOf, noteOf, type Row } from "../model/rows";
import { useCall } from "../state/loading";
import { trialHref } from "../state/route";
import type { StudyView } from "../state/study_view";
import { Check } from "../ui/controls";
import { Dialog } from "../ui/dialog";
import { Badge, Empty } from "../ui/layout";
import { TrialCurves } from "./trial_curves";
import { FieldValue } from "./trial_facts";

const MOST_TRIALS = 30;

function toneOf(position: number): string {
  return `series-${position % SERIES}`;
}

function differs(field: Field, rows: readonly Row[]): boolean {
  return new Set(rows.map(field.get)).size > 1;
}

function FieldRow({ field, rows }: { field: Field; rows: readonly Row[] }): JSX.Element {
  const best =
    field.sign &&
    rows.length > 1 &&
    greatest(rows.filter(hasResult), (row) => (field.sign ?? 0) * Number(field.get(row)));
  return (
    <tr class={`${field.role} ${rows.length > 1 && !differs(field, rows) ? "muted" : ""}`}>
      <th scope="row">{field.label}</th>
      {rows.map((row) => (
        <td key={row.id} class={row === best ? "winner" : undefined}>
          <FieldValue field={field} row={row} />
        </td>
      ))}
    </tr>
  );
}

/** The selected trials side by side. */
export function Comparison({
  view,
  onClose,
}: {
  view: StudyView;
  onClose: () => void;
}): JSX.Element {
  const [onlyDifferences, setOnlyDifferences] = useState(false);
  const rows = view.picked.slice(0, MOST_TRIALS).flatMap((id) => view.rows[id - 1] ?? []);
  const request = { parent: view.name, trialIds: rows.map((row) => String(row.id)) };
  const stamp = rows.map((row) => [row.state, row.step, ...row.metrics.values()]).join();
  const { data } = useCall("BatchGetTrials", request, { stamp, rest: 10 });
  const trials = useMemo(
    () =>
      data?.trials?.map((trial) => ({
        trial,
        tone: toneOf(view.picked.indexOf(Number(trial.id))),
      })) ?? [],
    [data, view.picked],
  );
  const fields = view.fields.all.filter(
    (field) =>
      field !== ID &&
      field !== STATE &&
      rows.some((row) => field.get(row) !== undefined) &&
      (!onlyDifferences || differs(field, rows)),
  );
  return (
    <Dialog
      title={`Compare ${rows.length < view.picked.length ? "the first " : ""}${countOf(rows.length, "trial")}`}
      shape="wide"
      onClose={onClose}
      tools={
        <Check checked={onlyDifferences} onChange={setOnlyDifferences}>
          Only differences
        </Check>
      }
    >
      {rows.length ? (
        <div class="scroller">
          <table class="plain comparison">
            <thead>
              <tr>
                <td />
                {rows.map((row, i) => (
                  <th key={row.id} scope="col">
                    <i class={`line-key ${toneOf(i)}`} />
                    <a href={trialHref(row.id)}>
                      Trial {row.id} {row.details.displayName}
                    </a>
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              <tr>
                <th scope="row">State</th>
                {rows.map((row) => (
                  <td key={row.id} title={noteOf(row)}>
                    <Badge state={kindOf(row)} />
                  </td>
                ))}
              </tr>
              {fields.map((field) => (
                <FieldRow key={field.key} field={alignedIn(field, rows)} rows={rows} />
              ))}
            </tbody>
          </table>
        </div>
      ) : (
        <Empty>Select trials in the table first.</Empty>
      )}
      <TrialCurves view={view} trials={trials} />
    </Dialog>
  );
}
