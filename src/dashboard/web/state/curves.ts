import { call } from "../api/source";
import type { Trial } from "../api/types";
import type { Row } from "../model/rows";
import { useLoaded } from "./loading";
import type { StudyView } from "./study_view";

/** Steps and values. */
export type Curve = [step: number, value: number][];

export function curveOf(trial: Trial | undefined, metric: string): Curve {
  const { steps = [], values = [] } = trial?.curves?.find((curve) => curve.metric === metric) ?? {};
  return steps.map((step, i) => [Number(step), Number(values[i])]);
}

/** By id, each with the row of which it is the curve. */
type Curves = ReadonlyMap<number, { row: Row; curve: Curve }>;

/** The curves of these trials. Only those of trials that have changed are fetched again. */
export function useCurves(
  view: StudyView,
  rows: readonly Row[],
  metric: string,
  enabled = true,
): Curves | undefined {
  const load = async (last?: Curves): Promise<Curves> => {
    const stale = rows.filter((row) => last?.get(row.id)?.row !== row);
    if (last && !stale.length) return last;
    const trialIds = stale.map((row) => String(row.id));
    const { trials } = await call("BatchGetTrials", {
      parent: view.name,
      trialIds,
      maxPoints: 120,
      curveOnly: metric,
    });
    const fetched = new Map(trials?.map((trial) => [Number(trial.id), trial]));
    return new Map([
      ...(last ?? []),
      ...stale.map(
        (row) => [row.id, { row, curve: curveOf(fetched.get(row.id), metric) }] as const,
      ),
    ]);
  };
  return useLoaded(`${view.study.uid ?? ""} ${metric}`, load, { stamp: rows, enabled, rest: 10 })
    .data;
}
