import type { JSX } from "preact";
import type { ParameterSpec, Study } from "../api/types";
import { formatDuration, formatEnum } from "../model/format";
import { conditionText, domainText, hasJob, parametersOf, rangeText } from "../model/study";
import { secondsOf, textOf } from "../model/values";
import { Card, type Fact, Facts } from "../ui/layout";

function typeText({ type = "TYPE_UNSPECIFIED", scaleType }: ParameterSpec): string {
  const scales: Record<string, string> = {
    UNIT_LOG_SCALE: ", log scale",
    UNIT_REVERSE_LOG_SCALE: ", reverse log scale",
  };
  return formatEnum(type) + (scales[scaleType ?? ""] ?? "");
}

function settingsOf(study: Study): Fact[] {
  const spec = study.config?.hyperparameters ?? {};
  const { maxDuration, targetValue } = spec.studyStoppingConfig ?? {};
  const stops = spec.enableTrialEarlyStopping ?? Boolean(spec.earlyStopping);
  return [
    {
      name: "Search",
      value: spec.params && (spec.algorithm ? formatEnum(spec.algorithm) : "Gaussian process"),
    },
    {
      name: "Early stopping",
      value: stops ? formatEnum(spec.earlyStopping?.rule ?? "FORECAST") : "Off",
    },
    {
      name: "Limits on metrics",
      value: spec.metricConstraints
        ?.map((each) => `${each.metricId ?? ""} ${rangeText(each.minValue, each.maxValue, 8)}`)
        .join("; "),
    },
    { name: "Limits on parameters", value: spec.parameterConstraints?.join("; ") },
    { name: "Warm start", value: spec.warmStart?.join(", ") },
    { name: "Time budget", value: maxDuration && formatDuration(secondsOf(maxDuration)) },
    { name: "Target", value: targetValue?.toString() },
    {
      name: "Runs on",
      value: hasJob(study)
        ? `${study.config?.job?.executor?.type ?? "local"}, ${spec.maxParallelTrials ?? 1} at a time`
        : "Its clients (ask and tell)",
    },
    { name: "Seed", value: spec.seed },
    { name: "Edits", value: (study.configRevision ?? 1) - 1 },
    { name: "Commit", value: study.sourceCommit },
    { name: "Folder", value: textOf(study.directory) },
  ];
}

export function SearchSpace({ study }: { study: Study }): JSX.Element {
  const parameters = parametersOf(study);
  return (
    <div class="pair">
      {parameters.length > 0 && (
        <Card title="Search space">
          <div class="scroller">
            <table class="plain">
              <thead>
                <tr>
                  <th>Parameter</th>
                  <th>Type</th>
                  <th>Values</th>
                </tr>
              </thead>
              <tbody>
                {parameters.map((spec) => (
                  <tr key={spec.parameterName}>
                    <th scope="row">{spec.parameterName}</th>
                    <td class="muted">{typeText(spec)}</td>
                    <td>
                      {domainText(spec)} <span class="muted">{conditionText(spec)}</span>
                    </td>
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
        </Card>
      )}
      <Card title="Settings">
        <Facts style="list" facts={settingsOf(study)} />
      </Card>
    </div>
  );
}
