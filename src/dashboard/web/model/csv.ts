import type { Field } from "./fields";
import { noteOf, type Row } from "./rows";
import type { Value } from "./values";

export function csvCell(value: Value | undefined): string {
  if (typeof value !== "string") return Number.isFinite(value) ? String(value) : "";
  // A spreadsheet runs a cell that starts like a formula, even in quotes; an
  // apostrophe makes it text.
  const isFormula =
    /^\s*[=+\-@＝＋－＠]/.test(value) && !/^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(value);
  const text = isFormula ? `'${value}` : value;
  // Some spreadsheets split at semicolons and tabs too.
  return /[,;"\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** Exact values. A parameter or metric whose name is taken gets a prefix. */
export function csvOf(rows: readonly Row[], fields: readonly Field[]): string {
  const names = [
    ...fields.map((field) => (field.role === "trial" ? field.key : field.label)),
    "name",
    "note",
  ];
  const heading = names.map((name, i) => {
    const role = fields[i]?.role ?? "trial";
    if (role === "trial" || names.indexOf(name) === names.lastIndexOf(name)) return name;
    return `${role === "parameter" ? "params" : "metrics"}.${name}`;
  });
  const lines = rows.map((row) => [
    ...fields.map((field) => field.get(row)),
    row.details.displayName,
    noteOf(row),
  ]);
  return [heading, ...lines].map((cells) => `${cells.map(csvCell).join(",")}\r\n`).join("");
}
