import type { JSX } from "preact";
import type { Explanation } from "../api/types";
import { countOf, formatEnum } from "../model/format";
import type { Row } from "../model/rows";
import type { Loaded } from "../state/loading";
import { Card, Missing, Prose } from "../ui/layout";
import { Failures } from "./failures";

/** Those of `kriger explain`, and why trials have failed. */
export function Findings({
  explanation: { data, error },
  rows,
}: {
  explanation: Loaded<Explanation>;
  rows: readonly Row[];
}): JSX.Element {
  const { findings = [], caveats = [], outlook, trialCount, fit } = data ?? {};
  const verdict = outlook?.verdict && outlook.verdict !== "UNCLEAR" ? outlook.verdict : undefined;
  // A clear outlook is among the findings.
  const unclear = `It is unclear whether more trials would help: ${outlook?.reason ?? ""}`;
  const doubts = data?.parameters && outlook?.reason && !verdict ? [unclear, ...caveats] : caveats;
  return (
    <Card
      title="Findings"
      tools={
        <>
          {fit !== undefined && (
            <span
              class="hint"
              title="The rank correlation between each trial's result and its prediction from the others"
            >
              {countOf(trialCount ?? 0, "result")}, model's fit {Number(fit).toFixed(2)}
            </span>
          )}
          {verdict && (
            <span
              class={`tag ${verdict === "LIKELY_TO_HELP" ? "good" : ""}`}
              title={outlook?.reason}
            >
              More trials are {formatEnum(verdict).toLowerCase()}
            </span>
          )}
        </>
      }
    >
      {findings.length ? (
        <ul class="findings">
          {findings.map((finding) => (
            <li key={finding}>
              <Prose text={finding} />
            </li>
          ))}
          {doubts.map((doubt) => (
            <li key={doubt} class="muted">
              <Prose text={doubt} />
            </li>
          ))}
        </ul>
      ) : (
        <Missing
          error={error}
          reason={data && (caveats.join(" ") || "The evidence is too thin for a finding yet.")}
        />
      )}
      <Failures rows={rows} />
    </Card>
  );
}
