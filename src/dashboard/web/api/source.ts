// Where the page's data comes from: its server, or the report inside it.

import { Report } from "./report";
import { callServer } from "./server";
import type { Method, RequestOf, ResponseOf } from "./types";

const embedded = document.getElementById("report")?.textContent;

/** Set in an exported file, which can neither change nor be changed. */
export const report = embedded ? new Report(embedded) : undefined;

export async function call<M extends Method>(
  method: M,
  request: RequestOf<M>,
): Promise<ResponseOf<M>> {
  if (report) return report.answer(method, request);
  const [response] = await callServer(method, request);
  return response ?? {};
}

export function now(): number {
  return report?.time ?? Date.now();
}

export function newRequestId(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
