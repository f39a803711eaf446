// The JSON API of the server that the page came from.

import { Cell } from "../state/cell";
import { loadSetting, saveSetting } from "../state/settings";
import { CallError } from "./errors";
import type { Method, RequestOf, ResponseOf } from "./types";

/** Under a proxy, the page's own path is the prefix. */
const BASE = location.origin + location.pathname.replace(/\/?(index\.html)?$/, "/");
// Storage belongs to one port, whereas a cookie would go to all of localhost.
const TOKEN_SETTING = `token ${BASE}`;
const TIMEOUT_MS = 120_000;

let token = loadSetting(TOKEN_SETTING) ?? "";

export const connection = new Cell<"live" | "away" | "locked">(token ? "live" : "locked");

export function setToken(given: string): void {
  // No token has other characters, and a header could not carry them.
  token = given.replace(/[^!-~]/g, "");
  saveSetting(TOKEN_SETTING, token);
  connection.set("live");
}

export function hasToken(): boolean {
  return token !== "";
}

function away(): CallError {
  connection.set("away");
  return new CallError("UNAVAILABLE", "The server does not answer.");
}

async function post(path: string, body: string | URLSearchParams): Promise<Response> {
  const response = await fetch(BASE + path, {
    method: "POST",
    headers: {
      Authorization: `Bearer ${token}`,
      ...(typeof body === "string" && { "Content-Type": "application/json" }),
    },
    body,
    // A tunnel that has died may never say so.
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    throw away();
  });
  if (response.ok) {
    connection.set("live");
    return response;
  }
  const { error } = (await response.json().catch(() => ({}))) as {
    error?: { status?: string; message: string };
  };
  // Anything else is a proxy's own page.
  if (!error?.status || error.status === "UNAVAILABLE") throw away();
  connection.set(error.status === "UNAUTHENTICATED" ? "locked" : "live");
  throw new CallError(error.status, error.message);
}

/** All the responses of a call, which must be one that ends. */
export async function callServer<M extends Method>(
  method: M,
  request: RequestOf<M>,
): Promise<ResponseOf<M>[]> {
  const response = await post(`v1/${method}`, JSON.stringify(request));
  const text = await response.text().catch(() => {
    throw away();
  });
  return text
    .split("\n")
    .filter((line) => line)
    .map((line) => JSON.parse(line) as ResponseOf<M>)
    .filter((message) => !("error" in message));
}

/** `path` is in base64, as ListArtifacts gives it. */
export async function readArtifact(trial: string, path: string): Promise<ArrayBuffer> {
  const response = await post("download", new URLSearchParams({ parent: trial, path }));
  return response.arrayBuffer();
}

/** Through a form, so that the browser writes the file to disk as it arrives. */
export function downloadArtifact(trial: string, path: string): void {
  const form = Object.assign(document.createElement("form"), {
    method: "post",
    action: `${BASE}download`,
    // An error must not replace the page.
    target: "_blank",
  });
  for (const [name, value] of Object.entries({ token, parent: trial, path })) {
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  }
  document.body.append(form);
  form.submit();
  form.remove();
}
