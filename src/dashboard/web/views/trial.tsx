// One trial, over the side of its study's page.

import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { call, now, report } from "../api/source";
import type { Trial } from "../api/types";
import { LineKey } from "../charts/marks";
import { ABSENT, formatDuration, formatEnum, formatNumber, formatTime } from "../model/format";
import { durationOf, kindOf, type Row } from "../model/rows";
import { hasJob, rangeText } from "../model/study";
import { textOf, timeOf } from "../model/values";
import { useLoaded, useTick } from "../state/loading";
import { replaceRoute, trialHref } from "../state/route";
import type { StudyView } from "../state/study_view";
import { Button } from "../ui/controls";
import { Dialog } from "../ui/dialog";
import { useKeys } from "../ui/keys";
import { Badge, Empty, type Fact, Facts, Note } from "../ui/layout";
import { TrialActions } from "./actions";
import { Artifacts } from "./artifacts";
import { Log } from "./log";
import { TrialCurves } from "./trial_curves";
import { Command, factsOf, parameterFacts } from "./trial_facts";
import { useSortedRows } from "./trial_table";

const ORIGINS: Record<string, string> = {
  SUGGESTED: "Suggested by the search",
  ENQUEUED: "Enqueued by hand",
  ADDED: "A result from elsewhere",
};

function Why({ row, trial }: { row: Row; trial?: Trial }): JSX.Element {
  const { reason, violations } = row.details;
  const forecast = trial?.earlyStop?.forecast;
  return (
    <>
      {reason && (
        <Note tone={row.state === "FAILED" ? "failed" : row.state === "STOPPED" ? "warning" : ""}>
          <p>
            <strong>{row.state === "STOPPED" ? "Stopped early" : formatEnum(row.state)}:</strong>{" "}
            {reason}
          </p>
          {forecast && (
            <p>
              Its forecast final value was {formatNumber(Number(forecast.value ?? 0))}, and probably{" "}
              {rangeText(forecast.low ?? 0, forecast.high ?? 0)}.
            </p>
          )}
        </Note>
      )}
      {violations && (
        <Note tone="warning">
          {violations.map((text) => (
            <p key={text}>Infeasible: {text}</p>
          ))}
        </Note>
      )}
    </>
  );
}

function Decisions({ trial }: { trial: Trial }): JSX.Element | null {
  if (!trial.decisions) return null;
  return (
    <details>
      <summary>Why early stopping let it run</summary>
      <table class="plain">
        <tbody>
          {trial.decisions.map(({ step = "0", reason }) => (
            <tr key={step}>
              <th scope="row">Step {step}</th>
              <td>{reason}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </details>
  );
}

function Attempts({ trial }: { trial: Trial }): JSX.Element | null {
  if (!trial.attempts) return null;
  return (
    <section aria-label="Attempts">
      <h3>Attempts</h3>
      <div class="scroller">
        <table class="plain attempts">
          <thead>
            <tr>
              {["#", "Started", "Ran for", "Where", "Outcome"].map((name) => (
                <th key={name}>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {trial.attempts.map((attempt) => {
              const start = timeOf(attempt.startTime);
              return (
                <tr key={attempt.number}>
                  <th scope="row">{attempt.number}</th>
                  <td>{formatTime(start)}</td>
                  <td>{formatDuration(((timeOf(attempt.endTime) || now()) - start) / 1000)}</td>
                  <td>
                    {[attempt.executor, attempt.location].filter(Boolean).join(": ") || "a client"}
                  </td>
                  <td>{attempt.outcome ?? ABSENT}</td>
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
    </section>
  );
}

function recordOf(trial: Trial): Fact[] {
  return [
    {
      name: "Origin",
      value: trial.confirms ? (
        <a href={trialHref(Number(trial.confirms))}>A rerun of trial {trial.confirms}</a>
      ) : (
        ORIGINS[trial.origin ?? ""]
      ),
    },
    { name: "Description", value: trial.description },
    { name: "Seed", value: trial.seed ?? "0" },
    { name: "Commit", value: trial.sourceCommit },
    { name: "Folder", value: textOf(trial.directory) },
    { name: "Uploaded to", value: textOf(trial.outputUri) },
  ];
}

/** All that it has reported, even what is not a number, or did not count because it failed. */
function metricFacts(view: StudyView, row: Row, trial?: Trial): Fact[] {
  const facts = factsOf(view.fields.metrics, row);
  const others = Object.entries(trial?.metrics ?? {}).filter(
    ([name]) => !facts.some((fact) => fact.name === name),
  );
  return [
    ...facts,
    ...others.map(([name, value]) => ({ name, value: formatNumber(Number(value)) })),
    { name: "Last step", value: row.step > 1 && row.step },
    {
      name: "Duration",
      value: row.origin !== "ADDED" && row.start > 0 && formatDuration(durationOf(row, now())),
    },
  ];
}

function Body({ view, row }: { view: StudyView; row: Row }): JSX.Element {
  useTick(1000, row.state === "RUNNING");
  const [winner] = view.winners;
  const ids = view.winners.size === 1 && winner !== row.id ? [row.id, winner] : [row.id];
  const { data } = useLoaded(
    `${view.name} ${row.id}`,
    () => call("BatchGetTrials", { parent: view.name, trialIds: ids.map(String), maxPoints: 600 }),
    { stamp: row, rest: 10 },
  );
  const trial = data?.trials?.find((each) => Number(each.id) === row.id);
  // The best trial's curves are drawn behind this one's.
  const trials = useMemo(() => {
    const best = data?.trials?.filter((each) => each !== trial) ?? [];
    const behind = best.map((each) => ({ trial: each, tone: "best" }));
    return trial?.curves ? [...behind, { trial, tone: "accent" }] : [];
  }, [data, trial]);
  const [metrics, parameters] = [metricFacts(view, row, trial), parameterFacts(view, row)];
  const hasFiles = !report && hasJob(view.study) && trial?.directory;
  const log = hasFiles && <Log name={trial.name ?? ""} row={row} />;
  return (
    <>
      <Why row={row} trial={trial} />
      {row.state === "FAILED" && log}
      {metrics.some(({ value }) => value) && (
        <section aria-label="Metrics">
          <h3>Metrics</h3>
          <Facts style="tiles" facts={metrics} />
        </section>
      )}
      <section aria-label="Parameters">
        <h3>{parameters.length ? "Parameters" : "Command"}</h3>
        <Facts style="tiles" facts={parameters} />
        {trial && <Command study={view.study} trial={trial} />}
      </section>
      <TrialCurves view={view} trials={trials}>
        {trials.length > 1 && (
          <div class="legend">
            <LineKey tone="succeeded">This trial</LineKey>
            <LineKey tone="best">The best, trial {trials[0]?.trial.id}</LineKey>
          </div>
        )}
      </TrialCurves>
      {trial && <Decisions trial={trial} />}
      {row.state !== "FAILED" && log}
      {hasFiles && <Artifacts name={trial.name ?? ""} row={row} />}
      {trial && <Attempts trial={trial} />}
      {trial && (
        <section aria-label="Record">
          <h3>Record</h3>
          <Facts style="list" facts={recordOf(trial)} />
        </section>
      )}
      {data && !trial && (
        <p class="hint">
          To stay small, this report has the curves and commands of only some trials.
        </p>
      )}
    </>
  );
}

export function TrialDrawer({
  view,
  id,
  onClose,
}: {
  view: StudyView;
  id: number;
  onClose: () => void;
}): JSX.Element {
  const row = view.rows[id - 1];
  const rows = useSortedRows(view);
  const place = rows.findIndex((each) => each.id === id);
  const [previous, next] = [rows[place - 1], rows[place + 1]];
  const visit = (other?: Row) => (): void => {
    if (other) replaceRoute({ trial: other.id });
  };
  useKeys({ j: visit(next), k: visit(previous) });
  return (
    <Dialog
      title={`Trial ${id} ${row?.details.displayName ?? ""}`.trim()}
      shape="drawer"
      onClose={onClose}
      beside={
        row && (
          <>
            <Badge state={kindOf(row)} />
            {view.winners.has(id) && (
              <span class="tag good">
                {view.fields.objectives.length > 1 ? "Pareto set" : "Best"}
              </span>
            )}
          </>
        )
      }
      tools={
        <>
          {row && !report && <TrialActions key={id} view={view} row={row} />}
          <Button
            label="Previous trial"
            icon="up"
            compact
            tone="quiet"
            disabled={!previous}
            onClick={visit(previous)}
          />
          <Button
            label="Next trial"
            icon="down"
            compact
            tone="quiet"
            disabled={!next}
            onClick={visit(next)}
          />
        </>
      }
    >
      {row ? <Body key={id} view={view} row={row} /> : <Empty>This study has no such trial.</Empty>}
    </Dialog>
  );
}
