// One axis of the parallel coordinates, with its brush.

import { axisLeft } from "d3-axis";
import { brushY, type D3BrushEvent } from "d3-brush";
import { scaleLinear } from "d3-scale";
import { select } from "d3-selection";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { type Axis, roundValueAt } from "../model/axis";
import type { Brush } from "../model/filter";
import { shorten } from "../model/format";
import type { Range } from "../model/outliers";

/** An end that is brushed stays open, so that outliers and later trials are within. */
function brushBetween(axis: Axis, [from, to]: Range): Brush {
  if (axis.levels)
    return { in: axis.levels.filter((level) => axis.at(level) >= from && axis.at(level) <= to) };
  return {
    min: from > 0.005 ? roundValueAt(axis, from, 0.003) : undefined,
    max: to < 0.995 ? roundValueAt(axis, to, 0.003) : undefined,
  };
}

function positionsOf(axis: Axis, brush: Brush): Range {
  const within = (position: number, otherwise: number): number =>
    Number.isFinite(position) ? Math.max(0, Math.min(position, 1)) : otherwise;
  if (!brush.in) return [within(axis.at(brush.min), 0), within(axis.at(brush.max), 1)];
  const positions = brush.in.map(axis.at).filter(Number.isFinite);
  const room = 0.35 / (axis.levels?.length ?? 20);
  return [within(Math.min(...positions) - room, 0), within(Math.max(...positions) + room, 0)];
}

interface ParallelAxisProps {
  axis: Axis;
  x: number;
  top: number;
  bottom: number;
  /** The room for a label. */
  letters: number;
  brush?: Brush;
  /** While it is dragged, and with `isFinal` when it is let go. */
  onBrush: (brush: Brush | undefined, isFinal: boolean) => void;
}

export function ParallelAxis({
  axis,
  x,
  top,
  bottom,
  letters,
  brush,
  onBrush,
}: ParallelAxisProps): JSX.Element {
  const axisGroup = useRef<SVGGElement>(null);
  const brushGroup = useRef<SVGGElement>(null);
  const isDragging = useRef(false);
  const latest = useRef({ axis, onBrush });
  latest.current = { axis, onBrush };
  const scale = useMemo(() => scaleLinear([bottom, top]), [top, bottom]);

  const behaviour = useMemo(
    () =>
      brushY()
        .extent([
          [-14, top],
          [14, bottom],
        ])
        .on("start brush end", ({ type, selection, sourceEvent }: D3BrushEvent<unknown>) => {
          if (!sourceEvent) return;
          isDragging.current = type !== "end";
          if (type === "start") return;
          const positions = (selection as Range | null)
            ?.map((pixel) => scale.invert(pixel))
            .reverse() as Range | undefined;
          latest.current.onBrush(
            positions && brushBetween(latest.current.axis, positions),
            type === "end",
          );
        }),
    [top, bottom, scale],
  );

  useLayoutEffect(() => {
    // An update must not take the brush from the hand that holds it.
    if (!axisGroup.current || !brushGroup.current || isDragging.current) return;
    const ticks = axis.ticks(axis.levels ? 8 : 5, [0, 1]);
    const labelled = axisLeft(scale)
      .tickValues(ticks.map((tick) => tick.at))
      .tickFormat((_, i) => shorten(ticks[i]?.text ?? "", letters))
      .tickSize(4)
      .tickSizeOuter(0);
    select(axisGroup.current).call(labelled);
    const group = select(brushGroup.current).call(behaviour);
    behaviour.move(group, brush ? (positionsOf(axis, brush).map(scale).reverse() as Range) : null);
  }, [axis, brush, behaviour, scale, letters]);

  return (
    <g transform={`translate(${x},0)`} data-axis={axis.label}>
      <g ref={axisGroup} class="axis upright" />
      <g ref={brushGroup} class="brush" />
    </g>
  );
}
