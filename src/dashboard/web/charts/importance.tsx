import type { JSX } from "preact";
import type { Explanation } from "../api/types";
import { formatPercent } from "../model/format";
import { valueSetText } from "../model/study";
import type { Loaded } from "../state/loading";
import { Card, Missing } from "../ui/layout";

function percent(share: number): string {
  return `${100 * Math.max(0, Math.min(share, 1))}%`;
}

export function Importance({
  explanation: { data, error },
}: {
  explanation: Loaded<Explanation>;
}): JSX.Element {
  return (
    <Card
      title="Importance"
      hint="The share of the metric's variance in which each parameter has a part."
    >
      {data?.parameters ? (
        <>
          <table class="importance">
            <thead>
              <tr>
                <th>Parameter</th>
                <th colSpan={2}>Importance</th>
                <th>Good values</th>
              </tr>
            </thead>
            <tbody>
              {data.parameters.map((finding) => {
                const [total = 0, alone = 0, low = 0, high = 0] = [
                  finding.importance,
                  finding.mainEffect,
                  finding.importanceLow,
                  finding.importanceHigh,
                ].map((share) => Number(share ?? 0));
                return (
                  <tr key={finding.parameter}>
                    <th scope="row" title={finding.parameter}>
                      {finding.parameter}
                    </th>
                    <td
                      title={`${formatPercent(alone)} on its own; 90% interval of the whole: ${formatPercent(low)} to ${formatPercent(high)}`}
                    >
                      <div class="share">
                        <i class="total" style={{ width: percent(total) }} />
                        <i class="alone" style={{ width: percent(Math.min(alone, total)) }} />
                        <i
                          class="interval"
                          style={{ left: percent(low), width: percent(Math.min(high, 1) - low) }}
                        />
                      </div>
                    </td>
                    <td class="number">{formatPercent(total)}</td>
                    <td>
                      {finding.good ? valueSetText(finding.good) : <span class="muted">–</span>}
                      {finding.pressedBound && (
                        <span class="tag warning">
                          at its {finding.pressedBound.toLowerCase()} bound
                        </span>
                      )}
                    </td>
                  </tr>
                );
              })}
            </tbody>
          </table>
          <div class="legend">
            <span>
              <i class="bar-key succeeded" />
              On its own
            </span>
            <span>
              <i class="bar-key band" />
              With others
            </span>
            <span>
              <i class="line-key picked" />
              90% interval
            </span>
          </div>
        </>
      ) : (
        <Missing
          error={error}
          reason={data && "The trials are too few, or too alike, to tell yet."}
        />
      )}
    </Card>
  );
}
