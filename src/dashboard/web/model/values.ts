// From the protos' JSON mapping to plain values.

import type { ParameterValue } from "../api/types";

/** Text stands for a category, a boolean, JSON, or an integer too large for a number. */
export type Value = number | string;

export function valueOf(value: ParameterValue): Value {
  if (value.doubleValue !== undefined) return Number(value.doubleValue);
  if (value.intValue !== undefined) {
    return Number.isSafeInteger(Number(value.intValue)) ? Number(value.intValue) : value.intValue;
  }
  return value.stringValue ?? value.jsonValue ?? String(value.boolValue);
}

export function bytesOf(base64 = ""): Uint8Array {
  return Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
}

export function textOf(base64?: string): string {
  return new TextDecoder().decode(bytesOf(base64));
}

/** Milliseconds since 1970, or NaN. */
export function timeOf(timestamp?: string): number {
  return Date.parse(timestamp ?? "");
}

export function secondsOf(duration?: string): number {
  return parseFloat(duration ?? "");
}
