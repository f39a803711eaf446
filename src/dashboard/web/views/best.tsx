import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Estimate, Trial } from "../api/types";
import { countOf, formatNumber, splitCommand } from "../model/format";
import { isActive, rangeText } from "../model/study";
import { useCall } from "../state/loading";
import { trialHref } from "../state/route";
import { hasResults, type StudyView } from "../state/study_view";
import { Select } from "../ui/controls";
import { Card, Facts, Note, Prose } from "../ui/layout";
import { Failures } from "./failures";
import { Command, parameterFacts } from "./trial_facts";

function estimateText({ value = 0, low, high }: Estimate): string {
  return formatNumber(Number(value)) + (low === undefined ? "" : ` (95%: ${rangeText(low, high)})`);
}

/** What is known of a metric beside the value that the trial reported. */
function Doubts({
  trial,
  metric,
  isFirst,
}: {
  trial: Trial;
  metric: string;
  isFirst: boolean;
}): JSX.Element {
  const mean = new Map(Object.entries(trial.confirmation?.means ?? {})).get(metric);
  return (
    <>
      {isFirst && trial.estimate && <small>Model's estimate {estimateText(trial.estimate)}</small>}
      {mean && (
        <small>
          Mean of {countOf(trial.confirmation?.succeeded ?? 0, "rerun")} {estimateText(mean)}
        </small>
      )}
    </>
  );
}

export function Best({
  view,
  findings = [],
}: {
  view: StudyView;
  findings?: readonly string[];
}): JSX.Element {
  const { study, fields } = view;
  const { data } = useCall(
    "ListBestTrials",
    { parent: view.name },
    { stamp: view.evidence, pause: 1000, rest: 50 },
  );
  const [chosen, choose] = useState("");
  const isTradeOff = fields.objectives.length > 1;
  // The study's own best comes sooner, and without the model's word on it.
  const listed = data?.trials?.filter((each) => view.winners.has(Number(each.id))) ?? [];
  const trial =
    listed.find((each) => each.id === chosen) ??
    listed.find((each) => each.id === study.bestTrial?.id) ??
    study.bestTrial;
  const row = view.rows[Number(trial?.id) - 1];
  // The findings say it too.
  const advice = new Set(findings.map((finding) => splitCommand(finding)[1]));
  const notes = (data?.notes ?? [])
    .filter((note) => !advice.has(splitCommand(note)[1] ?? note))
    .map((note) => (
      <p key={note}>
        <Prose text={note} />
      </p>
    ));
  if (!trial || !row) {
    return (
      <Card title="Best trial">
        <div class="muted">
          {notes.length ? notes : `No trial has a result${isActive(study) ? " yet" : ""}.`}
        </div>
        {!hasResults(view) && <Failures rows={view.rows} />}
      </Card>
    );
  }
  const outcomes = fields.metrics.filter((field) => field.role !== "metric");
  const options = listed.map((each) => {
    const other = view.rows[Number(each.id) - 1] ?? row;
    return {
      key: each.id ?? "",
      label: `Trial ${other.id}: ${fields.objectives.map((field) => field.format(field.get(other))).join(", ")}`,
    };
  });
  return (
    <Card
      title={isTradeOff ? `Best trials: ${countOf(view.winners.size, "trade-off")}` : "Best trial"}
      tools={
        <>
          {options.length > 1 && (
            <Select label="Trade-off" value={trial.id ?? ""} options={options} onChange={choose} />
          )}
          <a href={trialHref(row.id)}>
            Trial {row.id} {trial.displayName} →
          </a>
        </>
      }
    >
      <div class="outcomes">
        {outcomes.map((field, i) => (
          <div key={field.key} class={field.role}>
            <span>{field.label}</span>
            <strong>{field.format(field.get(row))}</strong>
            <Doubts trial={trial} metric={field.label} isFirst={i === 0} />
          </div>
        ))}
      </div>
      <Facts style="tiles" facts={parameterFacts(view, row)} />
      {trial.earlyStop?.outcome === "HOPELESS" && (
        <Note tone="warning">It was stopped early, and no trial has trained to its end.</Note>
      )}
      {notes.length > 0 && <Note>{notes}</Note>}
      <Command study={study} trial={trial} />
    </Card>
  );
}
