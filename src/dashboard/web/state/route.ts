// The view is all in the address, after its "#", so that any link can be shared
// and no proxy's prefix matters:
//   #/studies/STUDY[/trials/ID | /compare]?OPTIONS

import { Cell, useCell } from "./cell";

export interface Route {
  study?: string;
  trial?: number;
  compare?: boolean;
  options: URLSearchParams;
}

function parse(hash: string): Route {
  const [path = "", ...query] = hash.slice(1).split("?");
  const options = new URLSearchParams(query.join("?"));
  const match = /^\/studies\/([^/]+)(?:\/trials\/(\d+)|(\/compare))?/.exec(path);
  if (!match?.[1]) return { options };
  return {
    study: new URLSearchParams(`name=${match[1]}`).get("name") ?? "",
    trial: match[2] ? Number(match[2]) : undefined,
    compare: Boolean(match[3]),
    options,
  };
}

export function hrefOf({ study, trial, compare, options }: Route): string {
  let path = study ? `/studies/${encodeURIComponent(study)}` : "/";
  if (trial) path += `/trials/${trial}`;
  else if (compare) path += "/compare";
  const query = options.toString().replace(/%3A/g, ":").replace(/%2C/g, ",");
  return `#${path}${query && "?"}${query}`;
}

export const route = new Cell(parse(location.hash));
addEventListener("hashchange", () => route.set(parse(location.hash)));

/** Makes a step in the browser's history. */
export function go(change: Partial<Route>): void {
  location.hash = hrefOf({ ...route.get(), ...change });
  route.set(parse(location.hash));
}

/** Makes none. */
export function replaceRoute(change: Partial<Route>): void {
  route.set({ ...route.get(), ...change });
  try {
    history.replaceState(null, "", hrefOf(route.get()));
  } catch {
    // Browsers limit how often, and sandboxed previews forbid it.
  }
}

/** An empty value removes the option. */
export function setOptions(values: Record<string, string>): void {
  const options = new URLSearchParams(route.get().options);
  for (const [name, value] of Object.entries(values)) {
    if (value) options.set(name, value);
    else options.delete(name);
  }
  replaceRoute({ options });
}

export function useOption(name: string): [string, (value: string) => void] {
  return [useCell(route).options.get(name) ?? "", (value) => setOptions({ [name]: value })];
}

export function openTrial(trial: number): void {
  go({ trial, compare: false });
}

export function trialHref(trial: number): string {
  return hrefOf({ ...route.get(), trial });
}
