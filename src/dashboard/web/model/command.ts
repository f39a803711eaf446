// What a person pastes to run a trial again.

import type { Study, Trial } from "../api/types";
import { bytesOf, textOf } from "./values";

/** As a shell reads it back. Bytes that cannot be shown are escaped, so that nothing pasted is hidden. */
export function shellWord(bytes: Uint8Array): string {
  const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
  if (/^[\w\-+=.,:/@%]+$/.test(text)) return text;
  if (!/[\p{Cc}\p{Cf}\uFFFD]/u.test(text)) return `'${text.replaceAll("'", "'\\''")}'`;
  const escaped = Array.from(bytes, (byte) => {
    const letter = String.fromCharCode(byte);
    return /[ -~]/.test(letter)
      ? letter.replace(/['\\]/, "\\$&")
      : `\\${byte.toString(8).padStart(3, "0")}`;
  });
  return `$'${escaped.join("")}'`;
}

export function shellLine(words: readonly string[]): string {
  return words.map((word) => shellWord(new TextEncoder().encode(word))).join(" ");
}

/** As `kriger best` prints it; empty if Kriger did not launch the trial. */
export function commandOf(study: Study, trial: Trial): string {
  const job = study.config?.job;
  // Such a folder goes when the trial ends.
  const ranInCopy =
    job?.source ??
    job?.function ??
    trial.source ??
    textOf(trial.workingDir).startsWith("/kriger.site");
  const command = (trial.command ?? []).map((word) => shellWord(bytesOf(word))).join(" ");
  return command && trial.workingDir && !ranInCopy
    ? `cd ${shellWord(bytesOf(trial.workingDir))} && ${command}`
    : command;
}

export function paramsJson(trial: Trial): string {
  const members = Object.entries(trial.params ?? {})
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([name, value]) => {
      const json =
        value.intValue ??
        value.jsonValue ??
        JSON.stringify(value.doubleValue ?? value.stringValue ?? value.boolValue);
      return `${JSON.stringify(name)}: ${json}`;
    });
  return `{${members.join(", ")}}`;
}
