const CONTROLS =
  // eslint-disable-next-line no-control-regex -- they are what it finds
  /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\0-\b\v\f\x0e-\x1f]/g;

/** Output as a terminal would leave it: no escape sequences, and a progress bar only as it was last drawn. */
export function plainLog(output: string): string {
  return output
    .replace(CONTROLS, "")
    .split("\n")
    .map((line) => line.split("\r").findLast((part) => part) ?? "")
    .join("\n");
}
