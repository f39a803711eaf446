// Numbers, times and bytes as people read them.

import { median, range } from "d3-array";
import { format } from "d3-format";

export const ABSENT = "–";

/** Rounded to `digits` significant ones; whole numbers stay whole. */
export function formatNumber(value: number, digits = 4): string {
  if (!Number.isFinite(value)) return String(value).replace("Infinity", "∞");
  const size = Math.abs(value);
  if (Number.isInteger(value) && size < 1e9) return String(value);
  if (size < 1e-3 || size >= 1e6) {
    return Number(value.toPrecision(digits)).toExponential().replace("e+", "e");
  }
  return String(size >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)));
}

export function formatValue(value: number | string | undefined, digits = 4): string {
  if (value === undefined) return ABSENT;
  return typeof value === "number" ? formatNumber(value, digits) : value || '""';
}

/**
 * Writes these numbers, and those like them, with as many decimals each, so that
 * their points line up in a column. With `isLog` they span powers of ten.
 */
export function columnFormat(
  values: readonly number[],
  digits: number,
  isLog = false,
): (value: number) => string {
  const finite = values.filter(Number.isFinite);
  const typical = median(finite, (value) => Math.abs(value) || undefined) ?? 1;
  if (typical < (isLog ? 0.1 : 1e-3)) {
    return (value) =>
      value && Number.isFinite(value)
        ? value.toExponential(digits - 2).replace("e+", "e")
        : formatNumber(value);
  }
  const most = Math.max(0, digits - 1 - Math.floor(Math.log10(typical)));
  const isEnough = (count: number): boolean =>
    finite.every((value) => Number(value.toFixed(count)) === Number(value.toFixed(most)));
  const decimals = range(most).find(isEnough) ?? most;
  return (value) => {
    const size = Math.abs(value);
    // A value far from the rest would be a row of digits, or of zeros.
    const fits = size < 1e6 && (size === 0 || size >= 10 ** (1 - most));
    return fits ? value.toFixed(decimals) : formatNumber(value, digits);
  };
}

export const formatCount = format(",d");
export const formatPercent = format(".0%");

export function countOf(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatDuration(seconds: number): string {
  if (!Number.isFinite(seconds)) return ABSENT;
  if (seconds < 0.9995) return `${Math.round(Math.max(seconds, 0) * 1000)} ms`;
  if (seconds < 9.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  const pair = (size: number, unit: string, part: number, partUnit: string): string => {
    const rest = Math.floor((whole % size) / part);
    return `${Math.floor(whole / size)} ${unit}${rest ? ` ${rest} ${partUnit}` : ""}`;
  };
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return pair(60, "min", 1, "s");
  return whole < 86400 ? pair(3600, "h", 60, "min") : pair(86400, "d", 3600, "h");
}

export function formatSize(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  const unit = ["B", "KiB", "MiB", "GiB", "TiB"][power] ?? "";
  return `${formatNumber(bytes / 1024 ** power, 3)} ${unit}`;
}

export function formatTime(time: number): string {
  if (!Number.isFinite(time)) return ABSENT;
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export function formatAge(time: number, now: number): string {
  const seconds = (now - time) / 1000;
  if (seconds < 60) return "just now";
  if (seconds > 30 * 86400)
    return new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });
  return `${formatDuration(seconds).split(" ", 2).join(" ")} ago`;
}

/** SUCCEEDED as Succeeded. */
export function formatEnum(name: string): string {
  return name.charAt(0) + name.slice(1).toLowerCase().replaceAll("_", " ");
}

/** A message of the server's as a sentence. It may start with a name, so its case stays. */
export function sentence(text: string): string {
  const opener =
    /^(a|an|all|at|its?|no|not|only|the|there|this|too|trials?|study|every|cannot|exited|stopped|timed|waiting) /;
  const capital = opener.test(text) ? text.charAt(0).toUpperCase() + text.slice(1) : text;
  return /[\w)%]$/.test(capital) && !capital.includes("\n") ? `${capital}.` : capital;
}

/** A message that ends in advice, such as "Widen it with: kriger update ...", apart from its command. */
export function splitCommand(message: string): [text: string, command?: string] {
  const [, text = message, command] = /^(.*? with:) (kriger .+)$/s.exec(message) ?? [];
  return [text, command];
}

export function shorten(text: string, length: number): string {
  const letters = Array.from(text);
  return letters.length <= length ? text : `${letters.slice(0, Math.max(length - 1, 1)).join("")}…`;
}
