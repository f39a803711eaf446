// The part of a metric's values that a chart shows, so that one diverged trial
// does not flatten the rest.

export type Range = [low: number, high: number];

/** A value is set apart if it is this many times farther out than the bulk. */
const FAR = 6;

/** The largest of these ascending distances that is not set apart. */
function reach(distances: readonly number[], far: number): number {
  const count = distances.length;
  const bulk = distances[Math.floor(0.85 * (count - 1))] ?? 0;
  for (let i = Math.max(Math.ceil(0.6 * count), 2); i < count; i++) {
    const [before = 0, distance = 0] = [distances[i - 1], distances[i]];
    // Either a gap comes before it, or it is part of a long tail.
    if (before > 0 && distance > far * Math.min(before, bulk || Infinity)) return before;
  }
  return distances.at(-1) ?? 0;
}

/**
 * The finite values' range without the outliers. With a `sign`, 1 if higher is
 * better, only the worse side has any.
 */
export function robustRange(
  values: readonly number[],
  sign?: 1 | -1,
  far = FAR,
): Range | undefined {
  const sorted = Array.from(Float64Array.from(values.filter(Number.isFinite)).sort());
  const [low, high] = [sorted[0], sorted.at(-1)];
  if (low === undefined || high === undefined) return undefined;
  const centre = sign ? (sign > 0 ? high : low) : (sorted[(sorted.length - 1) >> 1] ?? low);
  const distances = Float64Array.from(sorted, (value) => Math.abs(value - centre)).sort();
  const limit = reach(Array.from(distances), far);
  const kept = sorted.filter((value) => Math.abs(value - centre) <= limit);
  return [kept[0] ?? low, kept.at(-1) ?? high];
}
