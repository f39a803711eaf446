import { quantile, range } from "d3-array";
import { contours } from "d3-contour";
import { scaleLinear } from "d3-scale";
import type { JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import type { Contour as ContourJson, ParameterValue } from "../api/types";
import { type Axis, axisOf } from "../model/axis";
import { type Field, findField } from "../model/fields";
import { formatNumber, formatValue } from "../model/format";
import { hasResult, sampleRows } from "../model/rows";
import { valueOf } from "../model/values";
import { setOptions, useOption } from "../state/route";
import { type StudyView, useModel, useSeenView } from "../state/study_view";
import { Select } from "../ui/controls";
import { Card, type Fact, Facts, Missing } from "../ui/layout";
import { useInView } from "../ui/observers";
import type { Frame } from "./canvas";
import { type Mark, marksOf } from "./marks";
import { Plot, type Scene, type Target } from "./plot";
import { Ramp } from "./ramp";
import { TrialTip } from "./tooltip";

const BANDS = 12;
const MOST_MARKS = 400;

interface Cell extends Target {
  facts: Fact[];
}

/** The grid's lines along an axis. A category has one at each edge, so that it is flat. */
function gridLines(
  axis: Axis,
  values: readonly ParameterValue[] = [],
): { index: number; at: number }[] {
  const sides = axis.levels
    ? [-0.499, 0.499].map((side) => side / (axis.levels?.length ?? 1))
    : [0];
  return values
    .flatMap((value, index) => sides.map((side) => ({ index, at: axis.at(valueOf(value)) + side })))
    .filter(({ at }) => !Number.isNaN(at))
    .sort((a, b) => a.at - b.at);
}

function drawDots({ context, color, x, y }: Frame, marks: readonly Mark[]): void {
  for (const mark of [...marks].reverse()) {
    context.beginPath();
    context.arc(x(mark.x), y(mark.y), mark.ring ? 5.5 : mark.isWinner ? 3.2 : 2.4, 0, 2 * Math.PI);
    context.fillStyle = mark.isWinner ? color("best") : "#fff";
    context.strokeStyle = mark.ring ? "#fff" : "#0009";
    context.lineWidth = mark.ring ? 2 : 1;
    context.fill();
    context.stroke();
  }
}

function sceneOf(
  view: StudyView,
  metric: Field,
  across: Field,
  up: Field,
  contour: ContourJson,
): Scene<Cell | Mark> & { ends: string[] } {
  const [x, y] = [axisOf(across, view.rows), axisOf(up, view.rows)];
  const { xValues = [], yValues = [], median = [] } = contour;
  const [columns, rows] = [gridLines(x, xValues), gridLines(y, yValues)];
  const sign = metric.sign ?? 1;
  const predicted = (row: number, column: number): number =>
    Number(median[row * xValues.length + column]);
  const scores = rows.flatMap((row) =>
    columns.map((column) => sign * predicted(row.index, column.index)),
  );
  // Each band has an equal area, so a steep corner leaves colours for the rest.
  const levels = range(BANDS + 1).map((i) => quantile(scores, i / BANDS) ?? 0);
  const bands = contours().size([columns.length, rows.length]).thresholds(levels.slice(0, -1))(
    scores,
  );
  const place = (lines: typeof rows): ((index: number) => number) =>
    scaleLinear(
      lines.map((_, i) => i + 0.5),
      lines.map((line) => line.at),
    ).clamp(true);
  const [xAt, yAt] = [place(columns), place(rows)];

  const cells = yValues.map(valueOf).flatMap((yValue, row) =>
    xValues.map(valueOf).flatMap((xValue, column): Cell[] => {
      const value = predicted(row, column);
      const facts = [
        { name: across.label, value: formatValue(xValue) },
        { name: up.label, value: formatValue(yValue) },
        { name: "Predicted", value: formatNumber(value) },
      ];
      return Number.isNaN(value) ? [] : [{ x: x.at(xValue), y: y.at(yValue), facts }];
    }),
  );
  const marks = marksOf(
    view,
    sampleRows(view.shown.filter(hasResult), MOST_MARKS),
    [across, x],
    [up, y],
  );
  return {
    x,
    y,
    // A trial wins over the cell under it.
    targets: [
      ...marks,
      ...cells.filter(
        (cell) => !marks.some((mark) => Math.hypot(mark.x - cell.x, mark.y - cell.y) < 0.02),
      ),
    ],
    ends: [levels[0], levels.at(-1)].map((score = NaN) => formatNumber(sign * score)),
    draw: (frame) => {
      const { context } = frame;
      bands.forEach((band, i) => {
        context.beginPath();
        for (const ring of band.coordinates.flat()) {
          ring.forEach(([column = 0, row = 0], j) => {
            context[j ? "lineTo" : "moveTo"](frame.x(xAt(column)), frame.y(yAt(row)));
          });
        }
        context.fillStyle = frame.ramp(i / (BANDS - 1));
        context.fill("evenodd");
      });
      drawDots(frame, marks);
    },
  };
}

/** `order` has at least two parameters, the most important first. */
export function Contour({
  view: present,
  metric,
  order,
}: {
  view: StudyView;
  metric: Field;
  order: readonly Field[];
}): JSX.Element {
  const section = useRef<HTMLElement>(null);
  const isInView = useInView(section);
  const view = useSeenView(present, isInView) ?? present;
  const across = findField(order, useOption("cx")[0]) ?? order[0] ?? metric;
  const others = order.filter((field) => field !== across);
  const up = findField(others, useOption("cy")[0]) ?? others[0] ?? metric;
  const request = { xParameter: across.label, yParameter: up.label };
  const { data, error } = useModel(present, "PredictContour", request, isInView);
  const contour = data?.contour;
  const scene = useMemo(
    () => contour && sceneOf(view, metric, across, up, contour),
    [view, metric, across, up, contour],
  );
  // Choosing the other axis's parameter swaps the two.
  const tools = (
    <>
      <Select
        label="Contour's horizontal axis"
        prefix="x"
        value={across.key}
        options={order}
        onChange={(cx) => setOptions({ cx, cy: cx === up.key ? across.key : up.key })}
      />
      <Select
        label="Contour's vertical axis"
        prefix="y"
        value={up.key}
        options={order}
        onChange={(cy) => setOptions({ cy, cx: cy === across.key ? up.key : across.key })}
      />
    </>
  );
  return (
    <Card
      title="Contour"
      hint={`The model's ${metric.label} over a pair.`}
      tools={tools}
      sectionRef={section}
    >
      {scene ? (
        <>
          <Plot
            label={`Predicted ${metric.label} over ${across.label} and ${up.label}`}
            scene={scene}
            height={320}
            describe={(target) =>
              "facts" in target ? (
                <Facts style="list" facts={target.facts} />
              ) : (
                <TrialTip view={view} id={target.id} />
              )
            }
          />
          <div class="legend">
            <Ramp from={scene.ends[0] ?? ""} to={scene.ends[1] ?? ""} />
            <span>Bands of equal area; dots are trials</span>
          </div>
        </>
      ) : (
        <Missing
          error={error}
          reason={data && (data.reason ?? "The model has nothing to show yet.")}
        />
      )}
    </Card>
  );
}
