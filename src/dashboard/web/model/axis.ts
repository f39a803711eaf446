// Maps values to positions from 0 to 1, on each parameter's own scale.

import { extent, range, ticks } from "d3-array";
import { scaleLinear, scaleLog, scaleTime } from "d3-scale";
import type { Field } from "./fields";
import { formatDuration, formatNumber, formatValue } from "./format";
import { type Range, robustRange } from "./outliers";
import type { Row } from "./rows";
import { levelsOf } from "./study";
import type { Value } from "./values";

export interface Tick {
  at: number;
  text: string;
}

export interface Axis {
  label: string;
  /** Beyond 0 to 1 for an outlier, and NaN for no value. */
  at: (value: Value | undefined) => number;
  /** The inverse, where there are no `levels`. */
  valueAt: (position: number) => number;
  /** About `count` of them between two positions. */
  ticks: (count: number, within: Range) => Tick[];
  levels?: Value[];
  isLog?: boolean;
}

type Scale = "linear" | "log" | "reverse-log";

interface NumericOptions {
  scale?: Scale;
  /** Room beyond each end, as a share of the range. */
  padding?: number;
  whole?: boolean;
  format?: (value: number) => string;
}

function logTicks(low: number, high: number, count: number): number[] {
  const decades = Math.log10(high / low);
  if (decades < 0.8) return ticks(low, high, count);
  const stride = Math.ceil(decades / count);
  const leading =
    decades * 3 <= count + 1 ? [1, 2, 5] : decades * 2 <= count + 1 || decades < 2 ? [1, 3] : [1];
  return range(Math.floor(Math.log10(low)), Math.ceil(Math.log10(high)) + 1)
    .filter((power) => power % stride === 0)
    .flatMap((power) => leading.map((digit) => Number(`${digit}e${power}`)));
}

/** The number with the fewest digits that lies within `tolerance` of a position. */
export function roundValueAt(
  axis: Pick<Axis, "at" | "valueAt">,
  position: number,
  tolerance: number,
): number {
  const exact = axis.valueAt(position);
  const candidates = range(1, 16).map((digits) => Number(exact.toPrecision(digits)));
  return candidates.find((value) => Math.abs(axis.at(value) - position) <= tolerance) ?? exact;
}

export function numericAxis(label: string, [low, high]: Range, options: NumericOptions = {}): Axis {
  const { padding = 0.04, whole = false } = options;
  const scale = low > 0 ? (options.scale ?? "linear") : "linear";
  // 1e-4 is followed by 1e-3, not by 0.001.
  const hasExponents = scale === "log" && low < 1e-3;
  const format =
    options.format ??
    ((value: number) =>
      hasExponents && value < 0.1
        ? Number(value.toPrecision(10)).toExponential()
        : formatNumber(value, 10));
  if (high - low <= Math.abs(high) * 1e-12) {
    const room = whole ? 1 : Math.abs(low) / 10 || 1;
    return numericAxis(label, [low - room, high + room], { ...options, scale: "linear" });
  }
  const ends = [padding, 1 - padding];
  const mirror = (value: number): number =>
    scale === "reverse-log" ? low + (high - value) : value;
  const warp = (scale === "linear" ? scaleLinear() : scaleLog())
    .domain([low, high])
    .range(scale === "reverse-log" ? ends.reverse() : ends);
  const at = (value: Value | undefined): number => {
    if (typeof value !== "number" || Number.isNaN(value)) return NaN;
    const position = warp(mirror(value));
    // Infinity, or a value that has no logarithm.
    return Number.isFinite(position) ? position : value > low ? 2 : -1;
  };
  const valueAt = (position: number): number => mirror(warp.invert(position));
  const tickValues = (count: number, [from, to]: Range): number[] => {
    if (scale === "linear") return ticks(valueAt(from), valueAt(to), count);
    if (scale === "log") return logTicks(valueAt(from), valueAt(to), count);
    const step = ((to - from) * (1 - 2 * padding)) / count;
    return range(count + 1).map((i) =>
      roundValueAt({ at, valueAt }, from + padding * (to - from) + i * step, step / 5),
    );
  };
  return {
    label,
    at,
    valueAt,
    isLog: scale === "log",
    ticks: (count, within) =>
      tickValues(count, within)
        .filter((value) => !whole || Number.isInteger(value))
        .map((value) => ({ at: at(value), text: format(value) }))
        .filter((tick) => tick.at >= within[0] - 1e-9 && tick.at <= within[1] + 1e-9),
  };
}

export function levelAxis(label: string, levels: Value[]): Axis {
  const positions = new Map(levels.map((level, i) => [level, (i + 0.5) / levels.length]));
  return {
    label,
    levels,
    at: (value) => (value === undefined ? NaN : (positions.get(value) ?? NaN)),
    valueAt: () => NaN,
    ticks: (count, [from, to]) => {
      const inView = [...positions].filter(([, at]) => at >= from && at <= to);
      const stride = Math.ceil(inView.length / (2 * count));
      return inView
        .filter((_, i) => i % stride === 0)
        .map(([level, at]) => ({ at, text: formatValue(level, 8) }));
    },
  };
}

export function timeAxis(span: Range): Axis {
  const axis = numericAxis("", span, { padding: 0.01 });
  return {
    ...axis,
    ticks: (count, [from, to]) => {
      const scale = scaleTime().domain([axis.valueAt(from), axis.valueAt(to)]);
      const times = scale.ticks(count);
      const step = Number(times[1] ?? Infinity) - Number(times[0] ?? 0);
      const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
      let style: Intl.DateTimeFormatOptions = { month: "short", day: "numeric" };
      if (step < 1000)
        style = { ...clock, second: "2-digit", fractionalSecondDigits: step < 100 ? 3 : 1 };
      else if (step < 60_000) style = { ...clock, second: "2-digit" };
      else if (step < 3 * 3600_000) style = clock;
      else if (step < 23 * 3600_000) style = { weekday: "short", ...clock };
      return times.map((time) => ({
        at: axis.at(Number(time)),
        text: time.toLocaleString(undefined, style),
      }));
    },
  };
}

/** What the reader has chosen for the axes of metrics. */
export interface MetricView {
  /** By default, log if the values span several powers of ten. */
  scale?: "linear" | "log";
  withOutliers?: boolean;
}

/** Curves start from much the same value, so one that goes this many times farther has diverged. */
const FAR_CURVE = 2.5;

/** `extremes` are the worst values of whole curves, among which outliers are sought too. */
export function metricAxis(
  field: Field,
  values: number[],
  view: MetricView = {},
  extremes: number[] = [],
): Axis {
  const finite = values.filter(Number.isFinite);
  const [low = 0, high = 1] = robustRange(finite, field.sign) ?? [];
  const sorted = new Float64Array(finite).sort();
  const isPositive = (sorted[0] ?? 0) > 0;
  const isWide =
    field.sign !== 1 &&
    Math.max(high, sorted[Math.floor(0.75 * (sorted.length - 1))] ?? 0) > 100 * low;
  const isLog = isPositive && (view.scale ? view.scale === "log" : isWide);
  const [warp, unwarp] = isLog ? [Math.log, Math.exp] : [Number, Number];
  let span: Range = [sorted[0] ?? 0, sorted.at(-1) ?? 1];
  if (finite.length && !view.withOutliers) {
    const [from = 0, to = 0] =
      robustRange(
        finite.map((value) => warp(value)),
        field.sign,
      ) ?? [];
    span = [unwarp(from), unwarp(to)];
    if (extremes.length > 2 && field.sign) {
      const best = field.sign === 1 ? to : from;
      const [, worst = Infinity] =
        robustRange([0, ...extremes.map((value) => Math.abs(warp(value) - best))], -1, FAR_CURVE) ??
        [];
      span = [unwarp(Math.max(from, best - worst)), unwarp(Math.min(to, best + worst))];
    }
  }
  // A limit is kept in view unless it is far from all the values.
  const width = span[1] - span[0];
  for (const limit of field.limits ?? []) {
    if (limit > span[0] - width && limit < span[1] + width && (!isLog || limit > 0)) {
      span = [Math.min(span[0], limit), Math.max(span[1], limit)];
    }
  }
  return numericAxis(field.label, span, {
    scale: isLog ? "log" : "linear",
    padding: 0.06,
    format: field.key === "duration" ? formatDuration : undefined,
  });
}

/** It covers the search space, and also the trials that an edit has left outside. */
function parameterAxis({ label, spec }: Field, values: Value[]): Axis {
  const listed = spec && levelsOf(spec);
  const all = (listed ?? []).concat(values);
  const numbers = all.filter((value) => typeof value === "number");
  const isSpacedEvenly = listed && (spec.scaleType ?? "NONE") === "NONE";
  if (numbers.length < all.length) return levelAxis(label, [...new Set(all)]);
  if (isSpacedEvenly)
    return levelAxis(
      label,
      [...new Set(numbers)].sort((a, b) => a - b),
    );
  const [low = 0, high = 1] = extent(
    numbers.concat(Number(spec?.minValue), Number(spec?.maxValue)),
  );
  if (low === high) return levelAxis(label, [low]);
  const scales: Record<string, Scale> = {
    UNIT_LOG_SCALE: "log",
    UNIT_REVERSE_LOG_SCALE: "reverse-log",
  };
  const axis = numericAxis(label, [low, high], {
    scale: scales[spec?.scaleType ?? ""],
    whole: spec?.type === "INTEGER",
  });
  const marks = listed?.map((value) => ({ at: axis.at(value), text: formatValue(value, 8) })) ?? [];
  return {
    ...axis,
    ticks: (count, within) =>
      marks.length && marks.length <= count + 2
        ? marks.filter(({ at }) => at >= within[0] && at <= within[1])
        : axis.ticks(count, within),
  };
}

export function axisOf(field: Field, rows: readonly Row[], view?: MetricView): Axis {
  const values = rows.map(field.get).filter((value) => value !== undefined);
  if (field.role === "parameter") return parameterAxis(field, values);
  if (field.key === "state") return levelAxis(field.label, [...new Set(values)].sort());
  if (field.key !== "id" && field.key !== "step")
    return metricAxis(field, values.map(Number), view);
  const [low = 1, high = 1] = extent(values, Number);
  return numericAxis(field.label, [low, high], { whole: true, padding: 0.025 });
}
