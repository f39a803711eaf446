import { area } from "d3-shape";
import type { JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import type { Slice } from "../api/types";
import { type Axis, axisOf, metricAxis } from "../model/axis";
import type { Field } from "../model/fields";
import { formatNumber, formatValue } from "../model/format";
import { hasResult, sampleRows } from "../model/rows";
import { rangeText } from "../model/study";
import { type Value, valueOf } from "../model/values";
import { useOption } from "../state/route";
import { type StudyView, useModel, useSeenView } from "../state/study_view";
import { Check } from "../ui/controls";
import { Card, Facts, Missing } from "../ui/layout";
import { useInView } from "../ui/observers";
import { drawLine, type Frame, pin, type Point } from "./canvas";
import { drawMarks, LineKey, type Mark, marksOf, results, Swatch } from "./marks";
import { Plot, type Scene, type Target } from "./plot";
import { TrialTip } from "./tooltip";

interface Prediction extends Target {
  value: Value;
  median: number;
  low: number;
  high: number;
}

const MOST_MARKS = 300;

function drawPredictions(frame: Frame, x: Axis, y: Axis, predictions: readonly Prediction[]): void {
  const { context } = frame;
  const color = frame.color("accent");
  const height = (value: number): number => frame.y(Math.max(-1, Math.min(y.at(value), 2)));
  // Nothing lies between two categories, so each gets a box of its own.
  const half = 0.3 / (x.levels?.length ?? 1);
  const pieces = x.levels
    ? predictions.map((each) => [-half, half].map((side) => ({ ...each, x: each.x + side })))
    : [predictions];
  for (const piece of pieces) {
    context.beginPath();
    area<Prediction>(
      (each) => frame.x(each.x),
      (each) => height(each.low),
      (each) => height(each.high),
    ).context(context)(piece);
    context.fillStyle = frame.color("band");
    context.fill();
    drawLine(
      frame,
      piece.map((each): Point => [each.x, y.at(each.median)]),
      { color, width: 2 },
    );
  }
}

interface SlicePlotProps {
  view: StudyView;
  metric: Field;
  field: Field;
  slice: Slice;
  y: Axis;
  /** The trial that it goes through. */
  anchor: number;
  showsTrials: boolean;
}

function sceneOf({
  view,
  metric,
  field,
  slice,
  y,
  anchor,
  showsTrials,
}: SlicePlotProps): Scene<Prediction | Target> {
  const x = axisOf(field, view.rows);
  const predictions = (slice.values ?? [])
    .map(valueOf)
    .map((value, i): Prediction => {
      const median = Number(slice.median?.[i]);
      return {
        value,
        median,
        low: Number(slice.low?.[i]),
        high: Number(slice.high?.[i]),
        x: x.at(value),
        y: pin(y.at(median)),
      };
    })
    .filter((each) => !Number.isNaN(each.x + each.y));
  const rows = view.shown.filter((row) => hasResult(row) && (showsTrials || row.id === anchor));
  const marks = marksOf(view, sampleRows(rows, MOST_MARKS), [field, x], [metric, y])
    .filter((mark) => mark.beyond === undefined)
    .map((mark): Mark =>
      mark.id === anchor ? { ...mark, ring: "best" } : { ...mark, isFaint: !mark.ring },
    );
  return {
    x,
    y,
    targets: [...predictions, ...marks],
    draw: (frame) => {
      drawPredictions(frame, x, y, predictions);
      drawMarks(frame, marks, 0.75);
    },
  };
}

function SlicePlot({
  view,
  metric,
  field,
  slice,
  y,
  anchor,
  showsTrials,
}: SlicePlotProps): JSX.Element {
  const scene = useMemo(
    () => sceneOf({ view, metric, field, slice, y, anchor, showsTrials }),
    [view, metric, field, slice, y, anchor, showsTrials],
  );
  return (
    <Plot
      label={`Predicted ${metric.label} along ${field.label}`}
      scene={scene}
      height={210}
      describe={(target) =>
        "median" in target ? (
          <Facts
            style="list"
            facts={[
              { name: field.label, value: formatValue(target.value) },
              { name: "Predicted", value: formatNumber(target.median) },
              { name: "90% interval", value: rangeText(target.low, target.high) },
            ]}
          />
        ) : (
          <TrialTip view={view} id={target.id ?? 0} />
        )
      }
    />
  );
}

/** `order` has the parameters, the most important first. */
export function Slices({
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
  const [hidden, setHidden] = useOption("plain");
  const { data, error } = useModel(present, "PredictSlices", {}, isInView);
  // One axis for all, so that the steep slices stand out.
  const y = useMemo(() => {
    const slices = data?.slices;
    if (!slices) return undefined;
    const values = slices
      .flatMap((slice) => [...(slice.median ?? []), ...(slice.low ?? []), ...(slice.high ?? [])])
      .map(Number);
    // A prediction may run far beyond every result, as it does towards a diverged trial.
    const seen = axisOf(metric, results(view), view.metricView);
    const isNear = (value: number): boolean =>
      Boolean(view.metricView.withOutliers) || Math.abs(seen.at(value) - 0.5) < 0.75;
    const anchor = view.rows[Number(data.trialId) - 1];
    const kept = [...values.filter(isNear), Number(anchor && metric.get(anchor))];
    const scale = seen.isLog ? "log" : "linear";
    return { ...metricAxis(metric, kept, { scale, withOutliers: true }), label: "" };
  }, [data, metric, view]);
  const plots = order.flatMap((field) => {
    const slice = data?.slices?.find((each) => each.parameter === field.label);
    return slice && y
      ? [
          <SlicePlot
            key={field.key}
            {...{ view, metric, field, slice, y }}
            anchor={Number(data?.trialId)}
            showsTrials={!hidden}
          />,
        ]
      : [];
  });
  return (
    <Card
      title="Slices"
      sectionRef={section}
      hint={`The model's ${metric.label} along each parameter, with the others as in ${data?.trialId ? `trial ${data.trialId}` : "the best trial"}.`}
      tools={
        plots.length > 0 && (
          <Check checked={!hidden} onChange={(checked) => setHidden(checked ? "" : "1")}>
            Show trials
          </Check>
        )
      }
    >
      {plots.length ? (
        <>
          <div class="multiples">{plots}</div>
          <div class="legend">
            <LineKey tone="succeeded">Prediction</LineKey>
            <span>
              <i class="bar-key band" />
              90% interval
            </span>
            {!hidden && (
              <span>
                <Swatch kind="succeeded" tone="discarded" />
                Trials, whose other parameters differ
              </span>
            )}
          </div>
        </>
      ) : (
        <Missing error={error} reason={data && (data.reason ?? "There is nothing to vary.")} />
      )}
    </Card>
  );
}
