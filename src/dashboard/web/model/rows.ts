// A study's trials, as TabulateTrials gives them.

import type { Trial, TrialState, TrialTable } from "../api/types";
import { secondsOf, timeOf, type Value, valueOf } from "./values";

/** It never changes: a trial that has changed gets a new one. NaN is an absent number. */
export interface Row {
  id: number;
  state: TrialState;
  origin: Trial["origin"];
  objective: number;
  step: number;
  start: number;
  end: number;
  // Maps, because a user's name may be any object's key, such as "constructor".
  params: Map<string, Value>;
  metrics: Map<string, number>;
  details: Trial;
}

const NO_DETAILS: Trial = {};

export function rowsOf(table: TrialTable): Row[] {
  const details = new Map(table.details?.map((trial) => [Number(trial.id), trial]));
  const rows = (table.ids ?? []).map((id, i): Row => ({
    id,
    state: table.states?.[i] ?? "STATE_UNSPECIFIED",
    origin: table.origins?.[i],
    objective: Number(table.objectives?.[i]),
    step: Number(table.steps?.[i]),
    start: Number(table.startTimes?.[i]),
    end: Number(table.endTimes?.[i]),
    params: new Map(),
    metrics: new Map(),
    details: details.get(id) ?? NO_DETAILS,
  }));
  for (const { name = "", values = [], levels } of table.params ?? []) {
    const named = levels?.map(valueOf);
    values.forEach((value, i) => {
      if (value !== "NaN") rows[i]?.params.set(name, named?.[Number(value)] ?? Number(value));
    });
  }
  for (const { name = "", values = [] } of table.metrics ?? []) {
    values.forEach((value, i) => {
      if (value !== "NaN") rows[i]?.metrics.set(name, Number(value));
    });
  }
  return rows;
}

/** Trial `id` is at `id - 1`: ids have no gaps. */
export function mergeRows(rows: readonly Row[], changed: readonly Row[]): Row[] {
  const merged = [...rows];
  for (const row of changed) merged[row.id - 1] = row;
  return merged;
}

export function hasEnded(row: Row): boolean {
  return row.state !== "RUNNING" && row.state !== "QUEUED";
}

export function hasResult(row: Row): boolean {
  return (row.state === "SUCCEEDED" || row.state === "STOPPED") && !row.details.discarded;
}

/**
 * How a trial stands as a candidate for the best, before its value counts: 3
 * with a final value, 2 if it was stopped as hopeless, and less if it cannot win.
 */
export function standingOf(row: Row): number {
  if (!hasResult(row)) return 0;
  if (row.origin === "CONFIRMATION" || row.details.violations) return 1;
  const outcome = row.details.earlyStop?.outcome;
  return row.state === "SUCCEEDED" || outcome === "PLATEAU" || outcome === "DIVERGED" ? 3 : 2;
}

/** How a trial is drawn and filtered. */
export const KINDS = [
  "succeeded",
  "stopped",
  "infeasible",
  "rerun",
  "running",
  "queued",
  "failed",
  "cancelled",
  "discarded",
] as const;
export type Kind = (typeof KINDS)[number];

export function kindOf(row: Row): Kind {
  if (row.details.discarded) return "discarded";
  if (hasResult(row) && row.origin === "CONFIRMATION") return "rerun";
  if (hasResult(row) && row.details.violations) return "infeasible";
  return row.state.toLowerCase() as Kind;
}

export function durationOf(row: Row, now: number): number {
  if (row.details.duration) return secondsOf(row.details.duration);
  return ((row.state === "RUNNING" ? now : row.end) - row.start) / 1000;
}

/** When each of its attempts ran. */
export function spansOf(row: Row, now: number): [number, number][] {
  const spans = row.details.attempts?.map((each) => [timeOf(each.startTime), timeOf(each.endTime)]);
  return (spans ?? [[row.start, row.end]]).flatMap(
    ([start = NaN, end = NaN]): [number, number][] => {
      const until = end || (row.state === "RUNNING" ? now : NaN);
      return start && until ? [[start, Math.max(start, until)]] : [];
    },
  );
}

/** What else there is to say about it, in a line. */
export function noteOf({ details }: Row): string {
  if (details === NO_DETAILS) return "";
  const rerun = details.confirms ? [`rerun of trial ${details.confirms}`] : [];
  return [...rerun, ...(details.violations ?? []), details.reason?.split("\n")[0]]
    .filter(Boolean)
    .join("; ");
}

/** From 0 to 1, scattered, and always the same for an id. */
export function scatterOf(id: number): number {
  return (id * 0.618033988749895) % 1;
}

/** At most `limit` of `ranked`, in their order: its head, and a sample of the rest that new trials hardly change. */
export function sampleRows(ranked: readonly Row[], limit: number): readonly Row[] {
  if (ranked.length <= limit) return ranked;
  const head = Math.ceil(limit / 5);
  const draws = Float64Array.from(ranked.slice(head), (row) => scatterOf(row.id)).sort();
  const cut = draws[limit - head] ?? 1;
  return ranked.filter((row, i) => i < head || scatterOf(row.id) < cut);
}
