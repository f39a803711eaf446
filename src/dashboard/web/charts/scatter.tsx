import type { JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { axisOf } from "../model/axis";
import { type Field, findField, ID } from "../model/fields";
import { useOption } from "../state/route";
import { type StudyView, useSeenView } from "../state/study_view";
import { Select } from "../ui/controls";
import { Card, Empty, Placeholder } from "../ui/layout";
import { useInView } from "../ui/observers";
import { drawLine, type Point } from "./canvas";
import { drawLimits, drawMarks, Legend, LineKey, type Mark, marksOf, results } from "./marks";
import { Plot, type Scene } from "./plot";
import { TrialTip } from "./tooltip";

/** The edge of what the winners dominate in these two objectives. */
function staircase(marks: readonly Mark[], xSign: number, ySign: number): Point[] {
  const points: Point[] = [];
  for (const { x, y } of [...marks].sort((a, b) => xSign * (b.x - a.x))) {
    const last = points.at(-1);
    if (!last) points.push([x, y]);
    else if (ySign * (y - last[1]) > 0) points.push([x, last[1]], [x, y]);
  }
  return points;
}

function sceneOf(view: StudyView, across: Field, up: Field): Scene<Mark> {
  const rows = results(view);
  const winners = rows.filter((row) => view.winners.has(row.id));
  // One objective's worst values may be on the front, which must stay in view.
  const [x, y] = [across, up].map((field) => {
    const axis = axisOf(field, rows, view.metricView);
    const hidesWinner = winners.some((row) => Math.abs(axis.at(field.get(row)) - 0.5) > 0.5);
    if (!hidesWinner) return axis;
    const inView = rows.filter(
      (row) => view.winners.has(row.id) || Math.abs(axis.at(field.get(row)) - 0.5) <= 0.5,
    );
    return axisOf(field, inView, { ...view.metricView, withOutliers: true });
  }) as [Scene<Mark>["x"], Scene<Mark>["y"]];
  const marks = marksOf(view, rows, [across, x], [up, y]);
  const front =
    across.sign && up.sign
      ? staircase(
          marks.filter((mark) => view.winners.has(mark.id)),
          across.sign,
          up.sign,
        )
      : [];
  return {
    x,
    y,
    targets: marks,
    draw: (frame) => {
      drawLimits(frame, across, x, "x");
      drawLimits(frame, up, y, "y");
      drawLine(frame, front, { color: frame.color("best"), width: 2 });
      drawMarks(frame, marks);
    },
  };
}

function Chart({ view, xKey, yKey }: { view: StudyView; xKey: string; yKey: string }): JSX.Element {
  const [across = ID, up = ID] = [xKey, yKey].map((key) => findField(view.fields.all, key));
  const scene = useMemo(() => sceneOf(view, across, up), [view, across, up]);
  if (!scene.targets.length) return <Empty>No trial has a result with both of these yet.</Empty>;
  const hasLimits = Boolean(across.limits?.length) || Boolean(up.limits?.length);
  return (
    <>
      <Plot
        label={`${up.label} against ${across.label}`}
        scene={scene}
        describe={({ id }) => <TrialTip view={view} id={id} fields={[up, across]} />}
      />
      <Legend marks={scene.targets}>{hasLimits && <LineKey tone="limit">Limit</LineKey>}</Legend>
    </>
  );
}

/** Any two fields against each other. With several objectives it starts as the Pareto front. */
export function Scatter({ view, metric }: { view: StudyView; metric: Field }): JSX.Element {
  const section = useRef<HTMLElement>(null);
  const seen = useSeenView(view, useInView(section));
  const { all, objectives, metrics, parameters } = view.fields;
  const [xKey, setX] = useOption("x");
  const [yKey, setY] = useOption("y");
  const isFront = objectives.length > 1;
  const up = findField(all, yKey) ?? metric;
  const others = [...metrics.filter((field) => field.role !== "metric"), ...parameters, ...all];
  const across = findField(all, xKey) ?? others.find((field) => field !== up) ?? up;
  const tools = (
    <>
      <Select label="Horizontal axis" prefix="x" value={across.key} options={all} onChange={setX} />
      <Select label="Vertical axis" prefix="y" value={up.key} options={all} onChange={setY} />
    </>
  );
  return (
    <Card
      title={isFront ? "Pareto front" : "Scatter"}
      hint={
        isFront
          ? "No trial beats one of the Pareto set in every objective."
          : "Any two columns against each other."
      }
      tools={tools}
      sectionRef={section}
    >
      {seen ? <Chart view={seen} xKey={across.key} yKey={up.key} /> : <Placeholder height={329} />}
    </Card>
  );
}
