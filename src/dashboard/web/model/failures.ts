import type { Row } from "./rows";

export interface Cause {
  /** That of its first trial. */
  reason: string;
  ids: number[];
}

/** The failed trials by cause, the commonest first. Reasons that differ only in numbers are one cause. */
export function causesOf(rows: readonly Row[]): Cause[] {
  const causes = new Map<string, Cause>();
  for (const { id, state, details } of rows) {
    if (state !== "FAILED" || details.discarded) continue;
    const [reason = ""] = (details.reason ?? "").split("\n");
    // An exit code or a signal is a cause's name, not its detail.
    const key = reason.replace(/(?<!(code|signal) \d*)\d[\d.]*/g, "");
    const cause = causes.get(key) ?? { reason, ids: [] };
    cause.ids.push(id);
    causes.set(key, cause);
  }
  return [...causes.values()].sort((a, b) => b.ids.length - a.ids.length);
}
