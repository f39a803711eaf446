// Which trials are shown.

import { type Field, findField } from "./fields";
import { formatValue } from "./format";
import { kindOf, noteOf, type Row } from "./rows";
import { rangeText } from "./study";
import type { Value } from "./values";

/** In a field's own values, so that it means the same after an axis has grown. */
export interface Brush {
  min?: number;
  max?: number;
  in?: Value[];
}

/** By the fields' keys. */
export type Brushes = ReadonlyMap<string, Brush>;

/** It comes from a link, and may be anything. */
export function parseBrushes(text: string): Brushes {
  const bound = (value: unknown): number | undefined =>
    typeof value === "number" ? value : undefined;
  const isValue = (value: unknown): value is Value =>
    typeof value === "number" || typeof value === "string";
  try {
    const entries = Object.entries(
      JSON.parse(text || "{}") as Record<string, Record<string, unknown>>,
    );
    return new Map(
      entries.map(([key, brush]) => [
        key,
        Array.isArray(brush.in)
          ? { in: brush.in.filter(isValue) }
          : { min: bound(brush.min), max: bound(brush.max) },
      ]),
    );
  } catch {
    return new Map();
  }
}

export function withBrush(brushes: Brushes, key: string, brush: Brush | undefined): Brushes {
  const changed = new Map(brushes);
  if (brush) changed.set(key, brush);
  else changed.delete(key);
  return changed;
}

export function brushesText(brushes: Brushes): string {
  return brushes.size ? JSON.stringify(Object.fromEntries(brushes)) : "";
}

export function describeBrush(brush: Brush): string {
  if (brush.in) return brush.in.map((value) => formatValue(value)).join(", ") || "none";
  return brush.min === undefined && brush.max === undefined
    ? "any"
    : rangeText(brush.min, brush.max, 6);
}

function holds(brush: Brush, value: Value | undefined): boolean {
  if (value === undefined) return false;
  if (brush.in) return brush.in.includes(value);
  return Number(value) >= (brush.min ?? -Infinity) && Number(value) <= (brush.max ?? Infinity);
}

function searchText(row: Row): string {
  const params = [...row.params].map(([name, value]) => `${name}=${value}`);
  return [row.id, row.details.displayName, kindOf(row), noteOf(row), ...params].join(" ");
}

/** Whether `text` has every word of `query`, in any case. */
export function matches(text: string, query: string): boolean {
  const lower = text.toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => lower.includes(word));
}

export function filterRows(
  rows: readonly Row[],
  fields: readonly Field[],
  brushes: Brushes,
  query = "",
): readonly Row[] {
  let kept = rows;
  for (const [key, brush] of brushes) {
    const field = findField(fields, key);
    if (field) kept = kept.filter((row) => holds(brush, field.get(row)));
  }
  return query.trim() ? kept.filter((row) => matches(searchText(row), query)) : kept;
}
