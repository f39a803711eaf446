import type { JSX } from "preact";
import type { Explanation } from "../api/types";
import { formatEnum } from "../model/format";
import type { Loaded } from "../state/loading";
import { Card, Missing, Prose } from "../ui/layout";

/** Those of `kriger explain`. */
export function Findings({
  explanation: { data, error },
}: {
  explanation: Loaded<Explanation>;
}): JSX.Element {
  const { findings = [], caveats = [], outlook } = data ?? {};
  const verdict = outlook?.verdict && outlook.verdict !== "UNCLEAR" ? outlook.verdict : undefined;
  return (
    <Card
      title="Findings"
      tools={
        verdict && (
          <span class={`tag ${verdict === "LIKELY_TO_HELP" ? "good" : ""}`} title={outlook?.reason}>
            More trials are {formatEnum(verdict).toLowerCase()}
          </span>
        )
      }
    >
      {findings.length ? (
        <ul class="findings">
          {findings.map((finding) => (
            <li key={finding}>
              <Prose text={finding} />
            </li>
          ))}
          {caveats.map((caveat) => (
            <li key={caveat} class="muted">
              <Prose text={caveat} />
            </li>
          ))}
        </ul>
      ) : (
        <Missing
          error={error}
          reason={data && (caveats.join(" ") || "The evidence is too thin for a finding yet.")}
        />
      )}
    </Card>
  );
}
