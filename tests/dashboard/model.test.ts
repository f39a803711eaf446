// What the page computes, without a browser: `npm test`.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import type { ParameterSpec } from "../../src/dashboard/web/api/types";
import { type Axis, axisOf, metricAxis } from "../../src/dashboard/web/model/axis";
import { shellWord } from "../../src/dashboard/web/model/command";
import { csvCell } from "../../src/dashboard/web/model/csv";
import { causesOf } from "../../src/dashboard/web/model/failures";
import { type Field, ID } from "../../src/dashboard/web/model/fields";
import { parseBrushes } from "../../src/dashboard/web/model/filter";
import {
  columnFormat,
  formatDuration,
  formatNumber,
  splitCommand,
} from "../../src/dashboard/web/model/format";
import { plainLog } from "../../src/dashboard/web/model/log_text";
import { robustRange } from "../../src/dashboard/web/model/outliers";
import { rowsOf, sampleRows } from "../../src/dashboard/web/model/rows";

function parameterAxis(spec: ParameterSpec): Axis {
  return axisOf({ ...ID, role: "parameter", spec }, []);
}

function near(actual: number, expected: number): void {
  assert.ok(Math.abs(actual - expected) < 1e-9, `${actual} is not ${expected}`);
}

const LOSS: Field = { ...ID, key: "m:loss", role: "objective", sign: -1 };

void test("an axis follows its parameter's scale", () => {
  const range = { type: "DOUBLE", minValue: 0.0001, maxValue: 1 } as const;
  near(parameterAxis(range).at(0.50005), 0.5);
  const log = parameterAxis({ ...range, scaleType: "UNIT_LOG_SCALE" });
  near(log.at(0.01), 0.5);
  assert.deepEqual(
    log.ticks(5, [0, 1]).map((tick) => tick.text),
    ["1e-4", "1e-3", "1e-2", "0.1", "1"],
  );
  const reverse = parameterAxis({ ...range, scaleType: "UNIT_REVERSE_LOG_SCALE" });
  near(reverse.at(0.9901), 0.5);
  near(reverse.valueAt(0.5), 0.9901);
  assert.ok(reverse.at(0.5) < reverse.at(0.9));
  near(parameterAxis({ type: "DISCRETE", discreteValues: [1, 2, 1000] }).at(2), 0.5);
});

void test("outliers are set apart on the worse side only", () => {
  assert.deepEqual(robustRange([1, 2, 1e9], -1), [1, 2]);
  assert.deepEqual(robustRange([1, 2, 3, 4, 5, 6, 1e3, 1e6, 1e9, NaN], -1), [1, 6]);
  assert.deepEqual(robustRange([1, 2, 3, 1e9], 1), [1, 1e9]);
  assert.deepEqual(robustRange([0.1, 0.95, 0.96, 0.97, 0.98], 1), [0.95, 0.98]);
  assert.deepEqual(robustRange([1, 2, 3, 4, 5], -1), [1, 5]);
  assert.deepEqual(robustRange([-1e9, 1, 2, 3, 4, 5, 6, 1e9]), [1, 6]);
  assert.equal(robustRange([NaN]), undefined);
});

void test("one curve that diverges by degrees does not flatten three others", () => {
  const steps = Array.from({ length: 20 }, (_, i) => i + 1);
  const curves = [2, 2.2, 2.4].map((start) => steps.map((step) => 1 + start / step));
  curves.push(steps.map((step) => 2 * 1.8 ** step));
  const axis = metricAxis(
    LOSS,
    curves.flat(),
    {},
    curves.map((curve) => Math.max(...curve)),
  );
  assert.ok(axis.at(3) - axis.at(1.1) > 0.5);
});

void test("nor does one that is stopped soon after it begins to diverge", () => {
  const curves = [1.9, 2, 2.05, 2.1, 2.2].map((start) => [start, 1, 0.5, 0.3]);
  curves.push([2, 1.7, 3, 5.3, 9]);
  const axis = metricAxis(
    LOSS,
    curves.flat(),
    {},
    curves.map((curve) => Math.max(...curve)),
  );
  assert.ok(axis.at(2.2) - axis.at(0.3) > 0.8);
});

void test("a metric's axis copes with any values", () => {
  for (const values of [[], [0], [5, 5], [1e-300, 1e300], [-1e308, 1e308], [Infinity, 1]]) {
    const ticks = metricAxis(LOSS, values).ticks(5, [0, 1]);
    assert.ok(
      ticks.length < 20 && ticks.every((tick) => tick.at >= 0 && tick.at <= 1),
      values.join(),
    );
  }
  assert.ok(metricAxis(LOSS, [1e-6, 1e-4, 1e-3, 0.1, 1]).isLog);
  assert.ok(!metricAxis(LOSS, [1, 2, 3, 4, 1e9]).isLog);
});

void test("no CSV cell is a formula, and numbers stay numbers", () => {
  const cells = ["=1+1", " +A1", "\t@A1", "-1+A1", "-1.5", -2, 'a,"b"', "a;=B1", NaN, undefined];
  assert.deepEqual(cells.map(csvCell), [
    "'=1+1",
    "' +A1",
    '"\'\t@A1"',
    "'-1+A1",
    "-1.5",
    "-2",
    '"a,""b"""',
    '"a;=B1"',
    "",
    "",
  ]);
});

void test("a shell reads each word of a command back", () => {
  for (const text of [
    "--a=1",
    "",
    "a b",
    "it's",
    "$HOME `id`",
    "é",
    "a\n'\\7",
    "\x1b[0m",
    "\u202e",
  ]) {
    const word = shellWord(Buffer.from(text));
    assert.equal(execFileSync("bash", ["-c", `printf %s ${word}`]).toString(), text);
    assert.doesNotMatch(word, /\p{C}/u);
  }
  assert.equal(shellWord(Uint8Array.of(0xff)), "$'\\377'");
});

void test("a link's brushes may be anything", () => {
  for (const text of ["{", "null", "7", '{"a": null}']) assert.equal(parseBrushes(text).size, 0);
  assert.deepEqual(parseBrushes('{"a": {"in": [1, {}]}}').get("a"), { in: [1] });
});

void test("a sample keeps the best, and hardly changes with a new trial", () => {
  const rows = rowsOf({ ids: Array.from({ length: 1001 }, (_, i) => i + 1) });
  const [before, after] = [sampleRows(rows.slice(0, -1), 100), sampleRows(rows, 100)];
  assert.equal(after.length, 100);
  assert.deepEqual(after.slice(0, 20), rows.slice(0, 20));
  assert.ok(after.filter((row) => !before.includes(row)).length <= 1);
});

void test("numbers, durations and logs read well", () => {
  assert.deepEqual(
    [64, 0.123456, 1.23456e-5, 12345.6, 2.5e9, -Infinity].map((value) => formatNumber(value)),
    ["64", "0.1235", "1.235e-5", "12346", "2.5e9", "-∞"],
  );
  assert.deepEqual([0.25, 59.7, 3725, 90000].map(formatDuration), [
    "250 ms",
    "1 min",
    "1 h 2 min",
    "1 d 1 h",
  ]);
  assert.equal(plainLog("10%\r\x1b[32m100%\x1b[0m\r\ndone\r"), "100%\ndone");
});

void test("a column's points line up", () => {
  const column = (values: number[], isLog = false): string[] =>
    values.map(columnFormat(values, 4, isLog));
  assert.deepEqual(column([0.3, 0.26451, 0]), ["0.3000", "0.2645", "0.0000"]);
  assert.deepEqual(column([0.5, 0.25]), ["0.50", "0.25"]);
  assert.deepEqual(column([64, 128]), ["64", "128"]);
  assert.deepEqual(column([9.479e-4, 0.0012], true), ["9.48e-4", "1.20e-3"]);
  assert.deepEqual(column([0.5, 0.6, 0.7, 1e-9, 1e12, NaN]), [
    "0.5",
    "0.6",
    "0.7",
    "1e-9",
    "1e12",
    "NaN",
  ]);
});

void test("failures that differ only in numbers have one cause", () => {
  const reasons = [
    "exited with code 1: no memory for 2.5 GiB",
    "exited with code 137",
    "exited with code 1: no memory for 16 GiB\nand more",
    "exited with code 139",
  ];
  const rows = rowsOf({
    ids: [1, 2, 3, 4, 5],
    states: ["FAILED", "FAILED", "FAILED", "FAILED", "SUCCEEDED"],
    details: reasons.map((reason, i) => ({ id: String(i + 1), reason })),
  });
  assert.deepEqual(
    causesOf(rows).map((cause) => cause.ids),
    [[1, 3], [2], [4]],
  );
});

void test("advice is split from its command", () => {
  assert.deepEqual(splitCommand("Widen it with: kriger update s"), [
    "Widen it with:",
    "kriger update s",
  ]);
  assert.deepEqual(splitCommand("x hardly matters."), ["x hardly matters.", undefined]);
});
