// What follows from a study's config and counts.

import type { ParameterSpec, Study, ValueSet } from "../api/types";
import { formatNumber, formatValue } from "./format";
import { secondsOf, timeOf, type Value, valueOf } from "./values";

export interface Objective {
  metric: string;
  /** 1 if higher is better, and otherwise -1. */
  sign: 1 | -1;
}

export function objectivesOf(study: Study): Objective[] {
  const { metrics = [], goal, hyperparameterMetricTag } = study.config?.hyperparameters ?? {};
  const all = metrics.length ? metrics : [{ metricId: hyperparameterMetricTag, goal }];
  return all.flatMap((each) =>
    each.metricId ? [{ metric: each.metricId, sign: each.goal === "MINIMIZE" ? -1 : 1 }] : [],
  );
}

export function goalText({ metric, sign }: Objective): string {
  return `${sign > 0 ? "maximize" : "minimize"} ${metric}`;
}

export function parametersOf(study: Study): ParameterSpec[] {
  return study.config?.hyperparameters?.params ?? [];
}

/** Otherwise it is an ask/tell study, which has no commands, logs or files. */
export function hasJob(study: Study): boolean {
  return Boolean(study.directory);
}

export function isActive(study: Study): boolean {
  return study.state === "ACTIVE" || study.state === "STOPPING";
}

export function progressOf(study: Study): { ended: number; existing: number; expected: number } {
  const {
    succeeded = 0,
    stopped = 0,
    failed = 0,
    cancelled = 0,
    running = 0,
    queued = 0,
  } = study.counts ?? {};
  const ended = succeeded + stopped + failed + cancelled;
  const existing = ended + running + queued;
  const budget = study.state === "COMPLETED" ? 0 : (study.config?.hyperparameters?.maxTrials ?? 0);
  return { ended, existing, expected: Math.max(existing, budget) };
}

export function elapsedSeconds(study: Study, now: number): number {
  return ((timeOf(study.endTime) || now) - timeOf(study.createTime)) / 1000;
}

/** The share of the trials' time that early stopping has saved, or NaN. */
export function savedShare({ savings }: Study): number {
  const saved = secondsOf(savings?.timeSaved);
  return saved / (saved + secondsOf(savings?.timeSpent));
}

/** The values that a parameter lists, unless it is a range. */
export function levelsOf(spec: ParameterSpec): Value[] | undefined {
  if (spec.type === "BOOLEAN") return ["false", "true"];
  return spec.categoricalValues ?? spec.discreteValues?.map(Number);
}

/** An edit of the study can leave earlier trials outside its space. */
export function isOutside(spec: ParameterSpec | undefined, value: Value | undefined): boolean {
  if (!spec || value === undefined) return false;
  const levels = levelsOf(spec);
  if (levels) return !levels.includes(value);
  return Number(value) < Number(spec.minValue) || Number(value) > Number(spec.maxValue);
}

export function rangeText(
  low: number | string | undefined,
  high: number | string | undefined,
  digits = 4,
): string {
  const [from, to] = [formatNumber(Number(low), digits), formatNumber(Number(high), digits)];
  if (low === undefined) return `at most ${to}`;
  if (high === undefined) return `at least ${from}`;
  return from === to ? from : `${from} to ${to}`;
}

export function domainText(spec: ParameterSpec): string {
  const levels = levelsOf(spec);
  if (levels) return levels.map((level) => formatValue(level, 8)).join(", ");
  const step = spec.step === undefined ? "" : ` in steps of ${spec.step}`;
  return rangeText(spec.minValue, spec.maxValue, 8) + step;
}

export function conditionText({ when }: ParameterSpec): string {
  const values = when?.values?.map((value) => formatValue(valueOf(value))) ?? [];
  return when ? `when ${when.parent ?? ""} is ${values.join(" or ")}` : "";
}

export function valueSetText({ values, minValue, maxValue }: ValueSet): string {
  return (
    values?.map((value) => formatValue(valueOf(value))).join(", ") ??
    rangeText(minValue, maxValue, 3)
  );
}
