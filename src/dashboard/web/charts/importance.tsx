import type { JSX } from "preact";
import type { Explanation, ParameterSpec, ValueSet } from "../api/types";
import type { Field } from "../model/fields";
import { ABSENT, formatPercent } from "../model/format";
import { conditionText, levelsOf, valueSetText } from "../model/study";
import type { Loaded } from "../state/loading";
import { Card, Missing } from "../ui/layout";

function percent(share: number): string {
  return `${100 * Math.max(0, Math.min(share, 1))}%`;
}

function GoodValues({ good, spec }: { good?: ValueSet; spec?: ParameterSpec }): JSX.Element {
  if (!good) return <span class="muted">{ABSENT}</span>;
  const isAny = good.values && spec && good.values.length === levelsOf(spec)?.length;
  return (
    <>
      {isAny ? <span class="muted">any</span> : valueSetText(good)}{" "}
      {spec?.when && <span class="muted">{conditionText(spec)} </span>}
    </>
  );
}

export function Importance({
  explanation: { data, error },
  parameters,
}: {
  parameters: readonly Field[];
  explanation: Loaded<Explanation>;
}): JSX.Element {
  return (
    <Card title="Importance" hint="How much of the metric's variance each parameter has a part in.">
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
                    <td class="number">{total < 0.005 ? "<1%" : formatPercent(total)}</td>
                    <td>
                      <GoodValues
                        good={finding.good}
                        spec={parameters.find((field) => field.label === finding.parameter)?.spec}
                      />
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
              <i class="line-key thin" />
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
