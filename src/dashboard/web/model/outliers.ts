// The part of a metric's values that a chart shows, so that one diverged trial
// does not flatten the rest.

export type Range = [low: number, high: number];

/** A value is set apart if it is this many times farther out than the bulk. */
const FAR = 6;

/** The largest of these ascending distances that is not set apart. */
function reach(distances: Float64Array, far: number): number {
  const count = distances.length;
  const bulk = distances[Math.floor(0.85 * (count - 1))] ?? 0;
  for (let i = Math.max(Math.ceil(0.6 * count), 2); i < count; i++) {
    const before = distances[i - 1] ?? 0;
    const distance = distances[i] ?? 0;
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
  const sorted = new Float64Array(values.filter(Number.isFinite)).sort();
  const [low, high] = [sorted[0], sorted.at(-1)];
  if (low === undefined || high === undefined) return undefined;
  const centre = sign ? (sign > 0 ? high : low) : (sorted[(sorted.length - 1) >> 1] ?? low);
  const limit = reach(sorted.map((value) => Math.abs(value - centre)).sort(), far);
  const isKept = (value: number): boolean => Math.abs(value - centre) <= limit;
  return [sorted.find(isKept) ?? low, sorted.findLast(isKept) ?? high];
}
