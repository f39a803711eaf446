import { line } from "d3-shape";
import type { Palette } from "./palette";

export type Point = [x: number, y: number];

/** What a chart draws on. `x` and `y` turn positions on its axes into pixels. */
export interface Frame extends Palette {
  context: CanvasRenderingContext2D;
  x: (position: number) => number;
  y: (position: number) => number;
}

/** Clears the canvas, and makes it sharp on any screen. */
export function resetCanvas(
  canvas: HTMLCanvasElement | null,
  width: number,
  height: number,
): CanvasRenderingContext2D | undefined {
  const context = canvas?.getContext("2d");
  if (!canvas || !context) return undefined;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  context.scale(devicePixelRatio, devicePixelRatio);
  context.lineJoin = "round";
  return context;
}

interface Stroke {
  color: string;
  width?: number;
  alpha?: number;
  dash?: number[];
}

/** A line through positions on the axes, broken where one is NaN. */
export function pathThrough(frame: Pick<Frame, "x" | "y">): ReturnType<typeof line<Point>> {
  // A rasterizer loses precision, or the whole path, far outside its canvas.
  const near = (pixel: number): number => Math.max(-1e5, Math.min(pixel, 1e5));
  return line<Point>()
    .defined(([x, y]) => !Number.isNaN(x + y))
    .x(([x]) => near(frame.x(x)))
    .y(([, y]) => near(frame.y(y)));
}

export function drawLine(
  frame: Frame,
  points: readonly Point[],
  { color, width = 1.5, alpha = 1, dash = [] }: Stroke,
): void {
  const { context } = frame;
  context.beginPath();
  pathThrough(frame).context(context)(points);
  context.setLineDash(dash);
  context.strokeStyle = color;
  context.lineWidth = width;
  context.globalAlpha = alpha;
  context.stroke();
  context.setLineDash([]);
  context.globalAlpha = 1;
}

/** Keeps an outlier just within its axis. */
export function pin(position: number): number {
  return position < 0 ? 0.015 : position > 1 ? 0.985 : position;
}
