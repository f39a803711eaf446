// Metrics over the steps of trials.

import { extent, greatest } from "d3-array";
import type { JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { report } from "../api/source";
import { metricAxis, numericAxis } from "../model/axis";
import type { Field } from "../model/fields";
import { formatCount, formatNumber } from "../model/format";
import { kindOf, type Row, sampleRows } from "../model/rows";
import { type Curve, useCurves } from "../state/curves";
import type { StudyView } from "../state/study_view";
import { Card, Empty, Missing } from "../ui/layout";
import { useInView } from "../ui/observers";
import { drawLine, type Point } from "./canvas";
import { drawLimits, drawMarks, Legend, LineKey, type Mark, markOf } from "./marks";
import { Plot, type Scene, type Target } from "./plot";
import { TrialTip } from "./tooltip";

export interface Line {
  row: Row;
  curve: Curve;
  /** A colour's name. Without one, the line stays in the background. */
  tone?: string;
}

interface CurvePoint extends Target {
  id: number;
  step: number;
  value: number;
}

const MOST_CURVES = 80;

function sceneOf(
  view: StudyView,
  metric: Field,
  lines: readonly Line[],
): Scene<CurvePoint> & { ends: Mark[] } {
  const all = lines.flatMap((each) => each.curve);
  const [first = 0, last = 1] = extent(all, ([step]) => step);
  const x = numericAxis("Step", [first, last], { whole: true, padding: 0.025 });
  const worst = lines.flatMap(
    ({ curve }) => greatest(curve, ([, value]) => (metric.sign === 1 ? -value : value))?.[1] ?? [],
  );
  const y = metricAxis(
    metric,
    all.map(([, value]) => value),
    view.metricView,
    worst,
  );
  const placed = lines.map((each) => ({
    ...each,
    line: each.curve.map(([step, value]): Point => [x.at(step), y.at(value)]),
  }));
  const ends = placed.flatMap(({ row, line }) => {
    const end = line.findLast(([, up]) => !Number.isNaN(up));
    if (!end) return [];
    const { id, x, y, kind, beyond } = markOf(view, row, ...end);
    const isMarked = kind !== "succeeded" || line.length === 1 || beyond !== undefined;
    return isMarked ? [{ id, x, y, kind, beyond }] : [];
  });
  const weight = Math.max(0.28, Math.min(0.7, 8 / lines.length));
  return {
    x,
    y,
    ends,
    targets: placed.flatMap(({ row, curve, line }) =>
      curve.flatMap(([step, value]) => {
        const up = Math.max(0, Math.min(y.at(value), 1));
        return Number.isNaN(up) ? [] : [{ id: row.id, x: x.at(step), y: up, line, step, value }];
      }),
    ),
    draw: (frame) => {
      drawLimits(frame, metric, y, "y");
      for (const { row, line, tone } of placed) {
        if (!tone)
          drawLine(frame, line, {
            color: frame.color(kindOf(row)),
            width: 1.2,
            alpha: row.state === "RUNNING" ? 0.9 : weight,
          });
      }
      for (const { line, tone } of placed)
        if (tone) drawLine(frame, line, { color: frame.color(tone), width: 2.2 });
      drawMarks(frame, ends, 0.85);
    },
  };
}

interface CurvePlotProps {
  view: StudyView;
  metric: Field;
  /** Keep them in a memo. */
  lines: readonly Line[];
  height?: number;
  /** Without it there is no legend. */
  keys?: JSX.Element;
}

export function CurvePlot({ view, metric, lines, height, keys }: CurvePlotProps): JSX.Element {
  const scene = useMemo(() => sceneOf(view, metric, lines), [view, metric, lines]);
  return (
    <>
      <Plot
        label={`${metric.label} by step`}
        scene={scene}
        height={height}
        describe={({ id, step, value }) => (
          <TrialTip
            view={view}
            id={id}
            first={[{ name: `At step ${step}`, value: formatNumber(value, 5) }]}
          />
        )}
      />
      {keys && (
        <Legend marks={scene.ends} except="succeeded">
          {keys}
        </Legend>
      )}
    </>
  );
}

export function hasCurves({ rows, fields }: StudyView): boolean {
  // A step is the objective's, so without one there is no telling.
  return fields.objectives.length
    ? rows.some((row) => row.step > 1 || (row.step >= 0 && row.state === "RUNNING"))
    : fields.metrics.length > 0;
}

export function LearningCurves({ view, metric }: { view: StudyView; metric: Field }): JSX.Element {
  const section = useRef<HTMLElement>(null);
  const { rows, total } = useMemo(() => {
    const candidates = view.shown.filter(
      (row) => row.metrics.size && (row.state === "RUNNING" || !row.details.discarded),
    );
    const available = candidates.filter((row) => report?.trials.has(row.id) ?? true);
    const running = available.filter((row) => row.state === "RUNNING").slice(0, MOST_CURVES / 2);
    const picked = view.picked.slice(0, MOST_CURVES).flatMap((id) => view.rows[id - 1] ?? []);
    return {
      rows: [...new Set([...sampleRows(available, MOST_CURVES), ...running, ...picked])],
      total: candidates.length,
    };
  }, [view]);
  const curves = useCurves(view, rows, metric.label, useInView(section) || Boolean(report));
  const lines = useMemo(
    () =>
      rows.flatMap((row): Line[] => {
        const curve = curves?.get(row.id)?.curve;
        const best = view.winners.has(row.id) ? "best" : undefined;
        return curve?.length
          ? [{ row, curve, tone: view.picked.includes(row.id) ? "text" : best }]
          : [];
      }),
    [view, rows, curves],
  );
  const hint =
    rows.length < total
      ? `${rows.length} of ${formatCount(total)} trials: the best, the running, and a sample.`
      : "A mark shows where a trial was cut short.";
  const keys = (
    <>
      {lines.some((each) => each.tone === "best") && (
        <LineKey tone="best">{view.winners.size > 1 ? "Pareto set" : "Best"}</LineKey>
      )}
      {lines.some((each) => each.tone === "text") && <LineKey tone="picked">Selected</LineKey>}
      {lines.some((each) => !each.tone && kindOf(each.row) === "succeeded") && (
        <LineKey tone="succeeded">Succeeded</LineKey>
      )}
    </>
  );
  return (
    <Card title="Learning curves" hint={hint} sectionRef={section}>
      {lines.length ? (
        <CurvePlot view={view} metric={metric} lines={lines} keys={keys} />
      ) : curves ? (
        <Empty>None of these trials has reported {metric.label}.</Empty>
      ) : (
        <Missing />
      )}
    </Card>
  );
}
