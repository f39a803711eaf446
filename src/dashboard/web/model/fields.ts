// What can be a column of the table or an axis of a chart.

import type { ParameterSpec, Study } from "../api/types";
import { columnFormat, formatDuration, formatValue } from "./format";
import { durationOf, kindOf, type Row, standingOf } from "./rows";
import { objectivesOf, parametersOf } from "./study";
import type { Value } from "./values";

export interface Field {
  /** Names it in links. */
  key: string;
  label: string;
  role: "trial" | "objective" | "limited" | "metric" | "parameter";
  get: (row: Row) => Value | undefined;
  format: (value: Value | undefined) => string;
  /** An objective's: 1 if higher is better, and otherwise -1. */
  sign?: 1 | -1;
  /** A limited metric's bounds. */
  limits?: number[];
  /** A parameter's, while it is in the search space. */
  spec?: ParameterSpec;
}

export interface Fields {
  all: Field[];
  objectives: Field[];
  /** The objectives first, and then the limited ones. */
  metrics: Field[];
  parameters: Field[];
}

function present(value: number): number | undefined {
  return Number.isNaN(value) ? undefined : value;
}

export const ID: Field = {
  key: "id",
  label: "Trial",
  role: "trial",
  get: (row) => row.id,
  format: formatValue,
};
export const STATE: Field = {
  key: "state",
  label: "State",
  role: "trial",
  get: kindOf,
  format: formatValue,
};

function namesIn(rows: readonly Row[], group: "params" | "metrics", first: string[]): string[] {
  const names = new Set<string>();
  for (const row of rows) for (const name of row[group].keys()) names.add(name);
  return [...new Set([...first, ...[...names].sort()])];
}

function metricFields(study: Study, rows: readonly Row[]): Field[] {
  const objectives = objectivesOf(study);
  const constraints = study.config?.hyperparameters?.metricConstraints ?? [];
  const first = [
    ...objectives.map((each) => each.metric),
    ...constraints.map((each) => each.metricId ?? ""),
  ];
  return namesIn(rows, "metrics", first).map((name): Field => {
    const sign = objectives.find((each) => each.metric === name)?.sign;
    const limits = constraints
      .filter((each) => each.metricId === name)
      .flatMap((each) => [Number(each.minValue), Number(each.maxValue)])
      .filter(Number.isFinite);
    return {
      key: `m:${name}`,
      label: name,
      role: sign ? "objective" : limits.length ? "limited" : "metric",
      get:
        name === objectives[0]?.metric
          ? (row) => present(row.objective)
          : (row) => row.metrics.get(name),
      format: (value) => formatValue(value, sign ? 5 : 4),
      sign,
      limits,
    };
  });
}

export function fieldsOf(study: Study, rows: readonly Row[], now: () => number): Fields {
  const specs = new Map(parametersOf(study).map((spec) => [spec.parameterName ?? "", spec]));
  const parameters = namesIn(rows, "params", [...specs.keys()]).map((name): Field => ({
    key: `p:${name}`,
    label: name,
    role: "parameter",
    get: (row) => row.params.get(name),
    format: formatValue,
    spec: specs.get(name),
  }));
  const metrics = metricFields(study, rows);
  const step: Field = {
    key: "step",
    label: "Step",
    role: "trial",
    get: (row) => present(row.step),
    format: formatValue,
  };
  const duration: Field = {
    key: "duration",
    label: "Duration",
    role: "trial",
    get: (row) => present(durationOf(row, now())),
    format: (value) => formatDuration(Number(value)),
  };
  const others = metrics.filter((field) => field.role === "metric");
  return {
    all: [
      ID,
      STATE,
      ...metrics.filter((field) => field.role !== "metric"),
      ...parameters,
      ...others,
      step,
      duration,
    ],
    objectives: metrics.filter((field) => field.sign),
    metrics,
    parameters,
  };
}

/** The field as a column of these rows shows it. */
export function alignedIn(field: Field, rows: readonly Row[]): Field {
  if (field.role === "trial" || (field.role === "parameter" && field.spec?.type !== "DOUBLE"))
    return field;
  const format = columnFormat(
    rows.map((row) => Number(field.get(row))),
    field.sign ? 5 : 4,
    field.spec?.scaleType === "UNIT_LOG_SCALE",
  );
  return {
    ...field,
    format: (value) => (typeof value === "number" ? format(value) : field.format(value)),
  };
}

export function findField(fields: readonly Field[], key: string): Field | undefined {
  return fields.find((field) => field.key === key);
}

let collator: Intl.Collator | undefined;

/** A page's first collator takes long to make, and most pages need none. */
function compareText(a: string, b: string): number {
  collator ??= new Intl.Collator(undefined, { numeric: true });
  return collator.compare(a, b);
}

/** Rows without a value come last, whichever the direction. */
export function sortRows(rows: readonly Row[], field: Field, descending: boolean): Row[] {
  return rows
    .map((row) => ({ row, value: field.get(row) }))
    .sort(({ value: a }, { value: b }) => {
      if (a === undefined || b === undefined)
        return Number(a === undefined) - Number(b === undefined);
      const order =
        typeof a === "number" && typeof b === "number" ? a - b : compareText(String(a), String(b));
      return descending ? -order : order;
    })
    .map(({ row }) => row);
}

/** The best first, as the server chooses it; without an objective, the newest. */
export function rankRows(rows: readonly Row[], objective: Field | undefined): Row[] {
  if (!objective) return [...rows].reverse();
  const byStanding: Row[][] = [[], [], [], []];
  for (const row of sortRows(rows, objective, objective.sign === 1))
    byStanding[standingOf(row)]?.push(row);
  return byStanding.reverse().flat();
}
