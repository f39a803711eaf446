import type { ComponentChildren, JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Trial } from "../api/types";
import { CurvePlot, type Line } from "../charts/curves";
import type { Field } from "../model/fields";
import { curveOf } from "../state/curves";
import type { StudyView } from "../state/study_view";
import { Button } from "../ui/controls";

const AT_FIRST = 6;

interface TrialCurvesProps {
  view: StudyView;
  /** Keep them in a memo. */
  trials: readonly { trial: Trial; tone: string }[];
  /** A legend. */
  children?: ComponentChildren;
}

/** A small chart for each metric that these trials have reported more than once. */
export function TrialCurves({ view, trials, children }: TrialCurvesProps): JSX.Element | null {
  const [showsAll, setShowsAll] = useState(false);
  const charts = useMemo(() => {
    const linesOf = (metric: Field): Line[] =>
      trials.flatMap(({ trial, tone }) => {
        const row = view.rows[Number(trial.id) - 1];
        const curve = curveOf(trial, metric.label);
        return row && curve.length ? [{ row, curve, tone }] : [];
      });
    return view.fields.metrics
      .map((metric) => ({ metric, lines: linesOf(metric) }))
      .filter(({ lines }) => lines.some(({ curve }) => curve.length > 1));
  }, [view.rows, view.fields, trials]);
  if (!charts.length) return null;
  return (
    <section aria-label="Curves">
      <header>
        <h3>Curves</h3>
        {children}
      </header>
      <div class="multiples">
        {charts.slice(0, showsAll ? undefined : AT_FIRST).map(({ metric, lines }) => (
          <CurvePlot key={metric.key} view={view} metric={metric} lines={lines} height={210} />
        ))}
      </div>
      {!showsAll && charts.length > AT_FIRST && (
        <Button label={`Show all ${charts.length}`} onClick={() => setShowsAll(true)} />
      )}
    </section>
  );
}
