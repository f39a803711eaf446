import { least } from "d3-array";
import { scaleLinear } from "d3-scale";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Axis, axisOf, levelAxis } from "../model/axis";
import { type Field, sortRows } from "../model/fields";
import { type Brushes, filterRows, withBrush } from "../model/filter";
import { formatCount } from "../model/format";
import { hasResult, type Row, sampleRows, scatterOf } from "../model/rows";
import { openTrial, useOption } from "../state/route";
import { setBrushes, type StudyView, useSeenView } from "../state/study_view";
import { Card, Placeholder } from "../ui/layout";
import { useInView, useWidth } from "../ui/observers";
import { FilterDialog } from "../views/filters";
import { drawLine, pathThrough, type Point, resetCanvas } from "./canvas";
import { LineKey } from "./marks";
import { usePalette } from "./palette";
import { ParallelAxis } from "./parallel_axis";
import { Ramp } from "./ramp";
import { Tooltip, TrialTip } from "./tooltip";

const [HEIGHT, TOP, BOTTOM] = [340, 34, 304];
const [LEFT, RIGHT, LEAST_GAP] = [70, 56, 92];
/** Below the axis: where a line passes a value that its trial does not have. */
const NO_VALUE = -0.09;
/** More lines would only paint the chart over. */
const MOST_LINES = 600;

interface Dimension {
  field: Field;
  axis: Axis;
  hasGaps: boolean;
}

function dimensionsOf(view: StudyView, rows: readonly Row[]): Dimension[] {
  const { parameters, metrics } = view.fields;
  const outcomes = metrics.filter((field) => field.role !== "metric" && field !== view.metric);
  const ended = rows.filter(hasResult);
  const axisFor = (field: Field): Axis => {
    if (field.role === "parameter") return axisOf(field, rows);
    return ended.length ? axisOf(field, ended, view.metricView) : levelAxis(field.label, []);
  };
  return (
    [...parameters, ...(view.metric ? [...outcomes, view.metric] : [])]
      .map((field) => ({
        field,
        axis: axisFor(field),
        hasGaps: rows.some((row) => field.get(row) === undefined),
      }))
      // A constant says nothing.
      .filter(({ axis, hasGaps }) => axis.levels?.length !== 1 || hasGaps)
  );
}

function lineOf(row: Row, dimensions: readonly Dimension[]): Point[] {
  return dimensions.map(({ field, axis }, i) => {
    // The lines of one category fan out a little, which shows how many there are.
    const fan = axis.levels ? Math.min(0.05, 0.25 / axis.levels.length) : 0;
    const position = axis.at(field.get(row)) + fan * (scatterOf(row.id) - 0.5);
    return [i, Number.isNaN(position) ? NO_VALUE : Math.max(0, Math.min(position, 1))];
  });
}

/** From 0 to 1 by rank, so that no outlier uses up the colours. */
function goodnessOf(rows: readonly Row[], metric?: Field): Map<Row, number> {
  const valued = metric
    ? sortRows(
        rows.filter((row) => hasResult(row) && metric.get(row) !== undefined),
        metric,
        metric.sign === -1,
      )
    : [];
  return new Map(valued.map((row, i) => [row, (i + 1) / valued.length]));
}

export function hasLine(row: Row): boolean {
  return hasResult(row) || (row.state === "FAILED" && !row.details.discarded);
}

function Chart({ view }: { view: StudyView }): JSX.Element {
  const root = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const palette = usePalette();
  const [query] = useOption("q");
  const [dragged, setDragged] = useState<Brushes>();
  const [pointer, setPointer] = useState<Point>();
  const [edited, setEdited] = useState<string>();
  const rows = useMemo(() => view.ranked.filter(hasLine), [view.ranked]);
  const dimensions = useMemo(() => dimensionsOf(view, rows), [view, rows]);
  const goodness = useMemo(() => goodnessOf(rows, view.metric), [rows, view.metric]);
  const gaps = Math.max(dimensions.length - 1, 1);
  const width = Math.max(useWidth(root), LEFT + RIGHT + LEAST_GAP * gaps);
  const gap = (width - LEFT - RIGHT) / gaps;
  const scales = useMemo(
    () => ({ x: scaleLinear([LEFT, LEFT + gap]), y: scaleLinear([BOTTOM, TOP]) }),
    [gap],
  );
  const brushes = dragged ?? view.brushes;
  const kept = useMemo(
    () => filterRows(rows, view.fields.all, brushes, query),
    [rows, view.fields, brushes, query],
  );
  const lines = useMemo(
    () => sampleRows(kept, MOST_LINES).map((row) => ({ row, line: lineOf(row, dimensions) })),
    [kept, dimensions],
  );

  useLayoutEffect(() => {
    const context = resetCanvas(canvas.current, width, HEIGHT);
    if (!context) return;
    const frame = { ...palette, ...scales, context };
    for (const row of kept.length < rows.length ? sampleRows(rows, MOST_LINES / 3) : []) {
      drawLine(frame, lineOf(row, dimensions), {
        color: palette.color("faint"),
        width: 1,
        alpha: 0.16,
      });
    }
    const weight = Math.max(0.3, Math.min(0.9, 45 / lines.length));
    for (const { row, line } of [...lines].reverse()) {
      const good = goodness.get(row);
      const color =
        good === undefined
          ? palette.color(row.state === "FAILED" ? "failed" : "faint")
          : palette.ramp(good);
      drawLine(frame, line, {
        color,
        width: lines.length > 200 ? 1 : 1.4,
        alpha: weight * (0.65 + 0.35 * (good ?? 0)),
        dash: good === undefined ? [4, 3] : [],
      });
    }
    for (const row of view.picked.flatMap((id) => view.rows[id - 1] ?? [])) {
      drawLine(frame, lineOf(row, dimensions), { color: palette.color("text"), width: 2.2 });
    }
  }, [view, rows, kept, lines, dimensions, goodness, palette, scales, width]);

  const pointedAt = ([x, y]: Point): (typeof lines)[number] | undefined => {
    const along = scales.x.invert(x);
    const before = Math.floor(along);
    if (Math.abs(along - Math.round(along)) * gap < 15) return undefined;
    const distance = ({ line }: { line: Point[] }): number => {
      const [from = NaN, to = NaN] = [line[before]?.[1], line[before + 1]?.[1]];
      return Math.abs(scales.y(from + (to - from) * (along - before)) - y);
    };
    const found = least(lines, distance);
    return found && distance(found) < 6 ? found : undefined;
  };
  const target = pointer && !dragged ? pointedAt(pointer) : undefined;
  const editedDimension = dimensions.find(({ field }) => field.key === edited);

  return (
    <>
      <div class="scroller" ref={root}>
        <div
          class={`plot parallel ${target ? "pointing" : ""}`}
          style={{ width, height: HEIGHT }}
          onPointerLeave={() => setPointer(undefined)}
          onPointerMove={(event) => {
            const corner = event.currentTarget.getBoundingClientRect();
            setPointer([event.clientX - corner.left, event.clientY - corner.top]);
          }}
          onClick={() => {
            if (target) openTrial(target.row.id);
          }}
        >
          <canvas ref={canvas} />
          <svg aria-hidden="true">
            {target && (
              <g class="highlight">
                <path d={pathThrough(scales)(target.line) ?? ""} />
              </g>
            )}
            {dimensions.map(({ field, axis, hasGaps }, i) => (
              <g key={field.key}>
                <ParallelAxis
                  axis={axis}
                  x={scales.x(i)}
                  top={TOP}
                  bottom={BOTTOM}
                  letters={Math.floor(Math.min(i ? gap - 20 : LEFT - 8, 130) / 6.4)}
                  brush={view.brushes.get(field.key)}
                  onBrush={(brush, isFinal) => {
                    const changed = withBrush(view.brushes, field.key, brush);
                    setDragged(isFinal ? undefined : changed);
                    if (isFinal) setBrushes(changed);
                  }}
                />
                {hasGaps && (
                  <text class="gap-label" x={scales.x(i) - 7} y={scales.y(NO_VALUE) + 4}>
                    {field.role === "parameter" ? "inactive" : "none"}
                  </text>
                )}
              </g>
            ))}
          </svg>
          {dimensions.map(({ field }, i) => (
            <button
              key={field.key}
              type="button"
              class={`axis-title ${field.role} ${brushes.has(field.key) ? "brushed" : ""}`}
              style={{
                left: scales.x(i),
                maxWidth: Math.min(gap - 6, 2 * (width - scales.x(i)), 2 * scales.x(i)),
              }}
              title={`Filter by ${field.label}`}
              aria-label={`Filter by ${field.label}`}
              onClick={() => setEdited(field.key)}
            >
              {field.label}
            </button>
          ))}
          {target && pointer && (
            <Tooltip x={pointer[0]} y={pointer[1]}>
              <TrialTip view={view} id={target.row.id} />
            </Tooltip>
          )}
        </div>
      </div>
      <div class="legend">
        {view.metric && goodness.size > 0 && (
          <Ramp
            from={view.metric.sign ? "Worst" : "Lowest"}
            to={view.metric.sign ? "Best" : "Highest"}
          />
        )}
        {lines.some(({ row }) => row.state === "FAILED") && <LineKey tone="limit">Failed</LineKey>}
        {view.picked.length > 0 && <LineKey tone="picked">Selected</LineKey>}
        {lines.length < kept.length && (
          <span>
            {lines.length} of {formatCount(kept.length)} lines: the best, and a sample
          </span>
        )}
      </div>
      {editedDimension && (
        <FilterDialog view={view} {...editedDimension} onClose={() => setEdited(undefined)} />
      )}
    </>
  );
}

export function Parallel({ view }: { view: StudyView }): JSX.Element {
  const section = useRef<HTMLElement>(null);
  const seen = useSeenView(view, useInView(section));
  return (
    <Card
      title="Parallel coordinates"
      hint="Drag along an axis, or click its name, to filter the table and the charts."
      sectionRef={section}
    >
      {seen ? <Chart view={seen} /> : <Placeholder height={HEIGHT + 29} />}
    </Card>
  );
}
