// How a trial looks in every chart. Its shape says as much as its colour.

import { group } from "d3-array";
import {
  symbol,
  symbolCircle,
  symbolDiamond2,
  symbolPlus,
  symbolSquare,
  symbolTimes,
  symbolTriangle,
  type SymbolType,
} from "d3-shape";
import type { ComponentChildren, JSX } from "preact";
import type { Axis } from "../model/axis";
import type { Field } from "../model/fields";
import { formatEnum } from "../model/format";
import { hasResult, type Kind, kindOf, KINDS, type Row, scatterOf } from "../model/rows";
import type { StudyView } from "../state/study_view";
import { drawLine, type Frame, pin } from "./canvas";

interface Shape {
  path: string;
  isHollow: boolean;
}

function shape(type: SymbolType, size: number, isHollow = false): Shape {
  return { path: symbol(type, size)() ?? "", isHollow };
}

const SHAPES: Record<Kind | "outlier", Shape> = {
  succeeded: shape(symbolCircle, 42),
  stopped: shape(symbolDiamond2, 46),
  infeasible: shape(symbolSquare, 34, true),
  rerun: shape(symbolPlus, 36, true),
  running: shape(symbolCircle, 36, true),
  queued: shape(symbolCircle, 30, true),
  failed: shape(symbolTimes, 36, true),
  cancelled: shape(symbolTimes, 30, true),
  discarded: shape(symbolCircle, 20),
  outlier: shape(symbolTriangle, 34),
};
const PATHS = new Map(Object.values(SHAPES).map((each) => [each, new Path2D(each.path)]));

/** More marks than this are drawn as specks. */
const CROWD = 3000;
const FAINT_ALPHA = 0.45;

/** A trial at positions on two axes. */
export interface Mark {
  id: number;
  x: number;
  y: number;
  kind: Kind;
  /** For an outlier, which is drawn at the edge: the angle at which it lies. */
  beyond?: number;
  /** A filter leaves it out. */
  isFaint?: boolean;
  /** It is the best, or in the Pareto set. */
  isWinner?: boolean;
  /** The colour of a ring around it: the only winner has one, and so has a selected trial. */
  ring?: "best" | "text";
}

export function markOf(view: StudyView, row: Row, x: number, y: number): Mark {
  const right = Number(x > 1) - Number(x < 0);
  const up = Number(y > 1) - Number(y < 0);
  const isWinner = view.winners.has(row.id);
  const ring = isWinner && view.winners.size === 1 ? "best" : undefined;
  return {
    id: row.id,
    x: pin(x),
    y: pin(y),
    kind: kindOf(row),
    beyond: right || up ? Math.atan2(right, up) : undefined,
    isFaint: !view.isShown(row),
    isWinner,
    ring: view.picked.includes(row.id) ? "text" : ring,
  };
}

/** The trials that have a result, or are about to, and a value of both fields. */
export function marksOf(
  view: StudyView,
  rows: readonly Row[],
  [xField, x]: [Field, Axis],
  [yField, y]: [Field, Axis],
): Mark[] {
  // Trials of one category would hide each other.
  const spread = (axis: Axis, draw: number): number =>
    axis.levels ? (0.4 * (draw - 0.5)) / axis.levels.length : 0;
  const marks: Mark[] = [];
  for (const row of rows) {
    const across = x.at(xField.get(row)) + spread(x, scatterOf(row.id));
    const up = y.at(yField.get(row)) + spread(y, scatterOf(row.id * row.id));
    if (!Number.isNaN(across + up)) marks.push(markOf(view, row, across, up));
  }
  return marks;
}

export function results(view: StudyView): Row[] {
  return view.rows.filter(hasResult);
}

function standsOut({ isWinner, ring }: Mark): boolean {
  return Boolean(ring ?? isWinner);
}

export function drawMarks(frame: Frame, marks: readonly Mark[], size = 1): void {
  const { context, color } = frame;
  const crowding = Math.min(1, Math.max(0.42, (150 / marks.length) ** 0.22));
  const alpha = 0.25 + 0.6 * crowding;
  const base = context.getTransform();
  const isCrowd = (mark: Mark): boolean =>
    marks.length > CROWD &&
    !standsOut(mark) &&
    mark.beyond === undefined &&
    !SHAPES[mark.kind].isHollow;
  // At this size no shape can be told, and a square is drawn many times faster.
  const drawCrowd = (members: readonly Mark[], opacity: number, tone?: string): void => {
    const side = 6 * size * crowding;
    context.setTransform(base);
    context.globalAlpha = opacity;
    for (const [kind, alike] of group(members, (mark) => mark.kind)) {
      context.fillStyle = color(tone ?? kind);
      for (const { x, y } of alike)
        context.fillRect(frame.x(x) - side / 2, frame.y(y) - side / 2, side, side);
    }
  };
  const draw = (mark: Mark): void => {
    const look =
      SHAPES[mark.beyond === undefined || mark.kind === "failed" ? mark.kind : "outlier"];
    const scale = size * (standsOut(mark) ? 1 : crowding);
    const paint = color(mark.isFaint ? "faint" : mark.isWinner ? "best" : mark.kind);
    context.setTransform(base);
    context.transform(scale, 0, 0, scale, frame.x(mark.x), frame.y(mark.y));
    if (mark.beyond) context.rotate(mark.beyond);
    context.globalAlpha = mark.isFaint ? FAINT_ALPHA : standsOut(mark) ? 1 : alpha;
    context.fillStyle = context.strokeStyle = paint;
    context.lineWidth = 1.5;
    const path = PATHS.get(look) ?? new Path2D();
    if (look.isHollow) context.stroke(path);
    else context.fill(path);
    if (!mark.ring) return;
    context.beginPath();
    context.arc(0, 0, 7, 0, 2 * Math.PI);
    context.strokeStyle = color(mark.ring);
    context.stroke();
  };
  const [crowd, rest] = [marks.filter(isCrowd), marks.filter((mark) => !isCrowd(mark))];
  drawCrowd(
    crowd.filter((mark) => mark.isFaint),
    FAINT_ALPHA,
    "faint",
  );
  for (const mark of rest) if (mark.isFaint) draw(mark);
  drawCrowd(
    crowd.filter((mark) => !mark.isFaint),
    alpha,
  );
  for (const mark of rest) if (!mark.isFaint && !standsOut(mark)) draw(mark);
  for (const mark of rest) if (!mark.isFaint && standsOut(mark)) draw(mark);
  context.setTransform(base);
  context.globalAlpha = 1;
}

/** A dashed line at each of a metric's limits. */
export function drawLimits(frame: Frame, field: Field, axis: Axis, direction: "x" | "y"): void {
  for (const at of field.limits?.map(axis.at) ?? []) {
    const points = [0, 1].map((end): [number, number] =>
      direction === "x" ? [at, end] : [end, at],
    );
    drawLine(frame, points, { color: frame.color("failed"), width: 1, dash: [5, 4] });
  }
}

export function Swatch({
  kind,
  tone = kind,
}: {
  kind: Kind | "outlier";
  tone?: string;
}): JSX.Element {
  const { path, isHollow } = SHAPES[kind];
  return (
    <svg
      class={`swatch ${tone} ${isHollow ? "hollow" : ""}`}
      viewBox="-6 -6 12 12"
      aria-hidden="true"
    >
      <path d={path} />
    </svg>
  );
}

export function LineKey({
  tone,
  children,
}: {
  tone: string;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <span>
      <i class={`line-key ${tone}`} />
      {children}
    </span>
  );
}

/** Explains the marks that are there, after any `children`. */
export function Legend({
  marks,
  except,
  children,
}: {
  marks: readonly Mark[];
  /** The kind that `children` explain. */
  except?: Kind;
  children?: ComponentChildren;
}): JSX.Element {
  const kinds = new Set(marks.map((mark) => mark.kind));
  const outliers = marks.filter(
    (mark) => mark.beyond !== undefined && mark.kind !== "failed",
  ).length;
  return (
    <div class="legend">
      {children}
      {marks.some((mark) => mark.isWinner && !mark.ring) && (
        <span>
          <Swatch kind="succeeded" tone="best" />
          Pareto set
        </span>
      )}
      {KINDS.filter((kind) => kinds.has(kind) && kind !== except).map((kind) => (
        <span key={kind}>
          <Swatch kind={kind} />
          {kind === "stopped" ? "Stopped early" : formatEnum(kind.toUpperCase())}
        </span>
      ))}
      {outliers > 0 && (
        <span>
          <Swatch kind="outlier" />
          {outliers} beyond the axis
        </span>
      )}
    </div>
  );
}
