import type { JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { axisOf } from "../model/axis";
import { type Field, ID } from "../model/fields";
import { hasResult, type Row, standingOf } from "../model/rows";
import { type StudyView, useSeenView } from "../state/study_view";
import { Card, Empty } from "../ui/layout";
import { useInView } from "../ui/observers";
import { drawLine, type Point } from "./canvas";
import {
  drawLimits,
  drawMarks,
  Legend,
  LineKey,
  type Mark,
  markOf,
  marksOf,
  results,
} from "./marks";
import { Plot, type Scene } from "./plot";
import { TrialTip } from "./tooltip";

/** The best value up to each trial at which it changes. */
function bestSoFar(rows: readonly Row[], metric: Field): Point[] {
  const { sign } = metric;
  const standing = rows.reduce((highest, row) => Math.max(highest, standingOf(row)), 2);
  const points: Point[] = [];
  for (const row of sign ? rows : []) {
    const value = Number(metric.get(row));
    const best = points.at(-1)?.[1];
    if (standingOf(row) < standing || !Number.isFinite(value)) continue;
    if (best === undefined) points.push([row.id, value]);
    else if (Math.sign(value - best) === sign) points.push([row.id, best], [row.id, value]);
  }
  const last = points.at(-1);
  return last ? [...points, [rows.length, last[1]]] : [];
}

function sceneOf(
  view: StudyView,
  metric: Field,
): Scene<Mark> & { hasBest: boolean; hasValues: boolean } {
  const x = axisOf(ID, view.rows);
  const ended = results(view);
  const valued = view.rows.filter((row) => hasResult(row) || row.state === "RUNNING");
  const y = axisOf(metric, ended.length > 1 ? ended : valued, view.metricView);
  // A failure has no value, so it sits at the worse edge.
  const edge = metric.sign === 1 ? 0.015 : 0.985;
  const failures = view.rows
    .filter((row) => row.state === "FAILED" && !row.details.discarded)
    .map((row) => markOf(view, row, x.at(row.id), valued.length ? edge : 0.5));
  const marks = [...marksOf(view, valued, [ID, x], [metric, y]), ...failures];
  const best = bestSoFar(view.rows, metric).map(([id, value]): Point => [x.at(id), y.at(value)]);
  return {
    x,
    y: valued.length ? y : { ...y, label: "", ticks: () => [] },
    targets: marks,
    hasBest: best.length > 0,
    hasValues: valued.length > 0,
    draw: (frame) => {
      drawLimits(frame, metric, y, "y");
      drawMarks(frame, marks);
      drawLine(frame, best, { color: frame.color("best"), width: 2 });
    },
  };
}

export function History({
  view: present,
  metric: first,
}: {
  view: StudyView;
  metric: Field;
}): JSX.Element {
  const section = useRef<HTMLElement>(null);
  const view = useSeenView(present, useInView(section, true)) ?? present;
  const metric = view.metric ?? first;
  const scene = useMemo(() => sceneOf(view, metric), [view, metric]);
  return (
    <Card title="History" hint="Click a trial to open it; drag to zoom." sectionRef={section}>
      {scene.targets.length ? (
        <>
          <Plot
            label={`${metric.label} by trial`}
            scene={scene}
            height={scene.hasValues ? undefined : 90}
            describe={({ id }) => <TrialTip view={view} id={id} fields={[metric]} />}
          />
          <Legend marks={scene.targets}>
            {scene.hasBest && <LineKey tone="best">Best so far</LineKey>}
            {Boolean(metric.limits?.length) && <LineKey tone="limit">Limit</LineKey>}
          </Legend>
        </>
      ) : (
        <Empty>No trial has reported {metric.label} yet.</Empty>
      )}
    </Card>
  );
}
