// Two axes around a canvas, with zoom, and with tooltips by mouse and keyboard.

import { least, max, min, pairs } from "d3-array";
import { axisBottom, axisLeft } from "d3-axis";
import { brush, type D3BrushEvent } from "d3-brush";
import { type ScaleLinear, scaleLinear } from "d3-scale";
import { select } from "d3-selection";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Axis, Tick } from "../model/axis";
import { shorten } from "../model/format";
import type { Range } from "../model/outliers";
import { openTrial } from "../state/route";
import { Button } from "../ui/controls";
import { useWidth } from "../ui/observers";
import { type Frame, pathThrough, type Point, resetCanvas } from "./canvas";
import { usePalette } from "./palette";
import { Tooltip } from "./tooltip";

/** What can be pointed at, at positions on the axes. */
export interface Target {
  x: number;
  y: number;
  /** For a bar: where it ends. */
  xEnd?: number;
  /** The trial that a click opens. */
  id?: number;
  /** The curve that it is part of. */
  line?: readonly Point[];
}

/** A chart's content. Keep it in a memo: a new one is drawn anew. */
export interface Scene<T extends Target> {
  x: Axis;
  y: Axis;
  targets: readonly T[];
  draw: (frame: Frame) => void;
}

interface PlotProps<T extends Target> {
  label: string;
  scene: Scene<T>;
  height?: number;
  describe: (target: T) => ComponentChildren;
}

const LETTER_WIDTH = 6.4;
const REACH = 40;
const WHOLE: Range = [0, 1];

type Scale = ScaleLinear<number, number>;
/** In values, so that it stays where it is while new trials stretch the axes. */
type Zoom = Record<"x" | "y", { label: string; values: Range }>;

function zoomed(axis: Axis, zoom?: Zoom["x"]): Range {
  return zoom?.label !== axis.label || axis.levels
    ? WHOLE
    : [axis.at(zoom.values[0]), axis.at(zoom.values[1])];
}

function drawAxis(
  group: SVGGElement | null,
  side: "x" | "y",
  scale: Scale,
  ticks: Tick[],
  length: number,
): void {
  if (!group) return;
  const axis = (side === "x" ? axisBottom(scale) : axisLeft(scale))
    .tickValues(ticks.map((tick) => tick.at))
    .tickFormat((_, i) => ticks[i]?.text ?? "")
    .tickSizeInner(-length)
    .tickSizeOuter(0)
    .tickPadding(8);
  select(group).call(axis);
}

interface Box extends Record<"top" | "right" | "bottom" | "left", number> {
  x: Scale;
  y: Scale;
  xTicks: Tick[];
  yTicks: Tick[];
}

/** Every nth tick, for the least n that leaves room between the labels. `length` is the axis's, in pixels. */
function thinned(ticks: Tick[], length: number): Tick[] {
  const room = LETTER_WIDTH * ((max(ticks, (tick) => tick.text.length) ?? 0) + 3);
  const gap = min(pairs(ticks), ([a, b]) => Math.abs(b.at - a.at) * length) ?? room;
  return ticks.filter((_, i) => i % Math.ceil(room / gap) === 0);
}

function layOut({ x, y }: Scene<Target>, width: number, height: number, zoom?: Zoom): Box {
  const [xView, yView] = [zoomed(x, zoom?.x), zoomed(y, zoom?.y)];
  const [top, right, bottom] = [8, width - 12, height - (x.label ? 44 : 26)];
  const yTicks = y
    .ticks(Math.max(3, Math.round((bottom - top) / 50)), yView)
    .map((tick) => ({ ...tick, text: y.levels ? shorten(tick.text, 12) : tick.text }));
  const left = (y.label ? 32 : 12) + LETTER_WIDTH * (max(yTicks, (tick) => tick.text.length) ?? 0);
  const xTicks = x.ticks(Math.max(3, Math.round((right - left) / 75)), xView);
  const letters = Math.floor((right - left) / xTicks.length / LETTER_WIDTH) - 1;
  return {
    top,
    right,
    bottom,
    left,
    yTicks,
    xTicks: x.levels
      ? xTicks.map((tick) => ({ ...tick, text: shorten(tick.text, letters) }))
      : thinned(xTicks, (right - left) / (xView[1] - xView[0])),
    x: scaleLinear(xView, [left, right]),
    y: scaleLinear(yView, [bottom, top]),
  };
}

export function Plot<T extends Target>({
  label,
  scene,
  height = 300,
  describe,
}: PlotProps<T>): JSX.Element {
  const root = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const xGroup = useRef<SVGGElement>(null);
  const yGroup = useRef<SVGGElement>(null);
  const brushGroup = useRef<SVGGElement>(null);
  const width = useWidth(root);
  const palette = usePalette();
  const [zoom, setZoom] = useState<Zoom>();
  const [pointer, setPointer] = useState<Point>();
  const [cursor, setCursor] = useState<number>();
  const box = useMemo(() => layOut(scene, width, height, zoom), [scene, width, height, zoom]);
  const { top, right, bottom, left, x, y } = box;

  useLayoutEffect(() => {
    const context = right > left && resetCanvas(canvas.current, width, height);
    if (!context) return;
    drawAxis(xGroup.current, "x", x, box.xTicks, bottom - top);
    drawAxis(yGroup.current, "y", y, box.yTicks, right - left);
    context.rect(left, top - 2, right - left, bottom - top + 4);
    context.clip();
    scene.draw({ ...palette, context, x, y });
  }, [scene, box, palette, width, height, top, right, bottom, left, x, y]);

  // The arrow keys visit each trial once, from left to right.
  const stops = (): T[] =>
    [...new Map(scene.targets.map((each, i) => [each.id ?? -i, each])).values()].sort(
      (a, b) => a.x - b.x,
    );
  const nearest = ([px, py]: Point): T | undefined => {
    const distance = (each: T): number =>
      Math.hypot(Math.max(x(each.x) - px, 0, px - x(each.xEnd ?? each.x)), y(each.y) - py);
    const found = least(scene.targets, distance);
    return found && distance(found) < REACH ? found : undefined;
  };
  const target = cursor === undefined ? pointer && nearest(pointer) : stops()[cursor];

  const latest = useRef({ scene, x, y, target });
  latest.current = { scene, x, y, target };
  useLayoutEffect(() => {
    if (!brushGroup.current || right <= left) return;
    const group = select(brushGroup.current);
    const behaviour = brush()
      .extent([
        [left, top],
        [right, bottom],
      ])
      // A finger scrolls the page.
      .touchable(false)
      .on("end", ({ selection, sourceEvent }: D3BrushEvent<unknown>) => {
        if (!sourceEvent) return;
        const now = latest.current;
        const [[x0, y0], [x1, y1]] = (selection ?? [
          [0, 0],
          [0, 0],
        ]) as [Point, Point];
        behaviour.clear(group);
        const part = (axis: Axis, scale: Scale, from: number, to: number): Zoom["x"] => {
          const ends = Math.abs(to - from) < 12 ? scale.range() : [from, to];
          return {
            label: axis.label,
            values: ends.map((pixel) => axis.valueAt(scale.invert(pixel))) as Range,
          };
        };
        if (Math.max(x1 - x0, y1 - y0) >= 12) {
          setZoom({ x: part(now.scene.x, now.x, x0, x1), y: part(now.scene.y, now.y, y1, y0) });
        } else if (now.target?.id) {
          openTrial(now.target.id);
        }
      });
    group.call(behaviour);
  }, [top, right, bottom, left]);

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.target !== root.current) return;
    const last = stops().length - 1;
    const moves: Record<string, number> = {
      ArrowRight: (cursor ?? -1) + 1,
      ArrowLeft: (cursor ?? last + 1) - 1,
      Home: 0,
      End: last,
    };
    const next = moves[event.key];
    if (next !== undefined) setCursor(Math.max(0, Math.min(next, last)));
    else if (event.key === "Enter" && target?.id) openTrial(target.id);
    else return;
    event.preventDefault();
  };

  return (
    <div
      ref={root}
      class={`plot ${target?.id ? "pointing" : ""}`}
      style={{ height }}
      role="figure"
      aria-label={label}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onBlur={() => setCursor(undefined)}
      onPointerLeave={() => setPointer(undefined)}
      onPointerMove={(event) => {
        const corner = event.currentTarget.getBoundingClientRect();
        setPointer([event.clientX - corner.left, event.clientY - corner.top]);
        setCursor(undefined);
      }}
    >
      <svg aria-hidden="true">
        <g ref={xGroup} class="axis x" transform={`translate(0,${bottom})`} />
        <g ref={yGroup} class="axis y" transform={`translate(${left},0)`} />
        <text class="axis-label" x={(left + right) / 2} y={height - 5}>
          {shorten(scene.x.label, (right - left) / 7)}
        </text>
        <text class="axis-label" transform={`translate(11,${(top + bottom) / 2}) rotate(-90)`}>
          {shorten(scene.y.label, (bottom - top) / 7)}
        </text>
      </svg>
      <canvas ref={canvas} />
      <svg aria-hidden="true">
        {target && (
          <svg
            class="highlight"
            x={left}
            y={top}
            width={right - left}
            height={bottom - top}
            viewBox={`${left} ${top} ${right - left} ${bottom - top}`}
          >
            {target.line && <path d={pathThrough(box)(target.line) ?? ""} />}
            {target.xEnd === undefined ? (
              <circle cx={x(target.x)} cy={y(target.y)} r={5.5} />
            ) : (
              <path d={`M${x(target.x)},${y(target.y)}H${x(target.xEnd) + 1}`} />
            )}
          </svg>
        )}
        <g ref={brushGroup} class="zoom" />
      </svg>
      {zoom && <Button label="Reset zoom" onClick={() => setZoom(undefined)} />}
      {target && (
        <Tooltip x={pointer?.[0] ?? x(target.x)} y={pointer?.[1] ?? y(target.y)}>
          {describe(target)}
        </Tooltip>
      )}
    </div>
  );
}
