// A study's page: what is on it, and in which order.

import type { JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { Contour } from "../charts/contour";
import { hasCurves, LearningCurves } from "../charts/curves";
import { History } from "../charts/history";
import { Importance } from "../charts/importance";
import { hasLine, Parallel } from "../charts/parallel";
import { Scatter } from "../charts/scatter";
import { Slices } from "../charts/slices";
import { hasTimeline, Timeline } from "../charts/timeline";
import { axisOf } from "../model/axis";
import { shellLine } from "../model/command";
import { hasJob } from "../model/study";
import { useCell } from "../state/cell";
import { go, openTrial, route } from "../state/route";
import {
  hasModel,
  hasResults,
  type Snapshot,
  type StudyView,
  useModel,
  useSnapshot,
  useStudyView,
} from "../state/study_view";
import { Snippet } from "../ui/controls";
import { useKeys } from "../ui/keys";
import { Missing, Prose } from "../ui/layout";
import { useInView } from "../ui/observers";
import { Best } from "./best";
import { Comparison } from "./comparison";
import { Findings } from "./findings";
import { SearchSpace } from "./search_space";
import { StudyBar } from "./study_bar";
import { StudyHeading } from "./study_heading";
import { TrialDrawer } from "./trial";
import { TrialTable } from "./trial_table";

function NoTrials({ view }: { view: StudyView }): JSX.Element {
  return (
    <section class="card empty" aria-label="No trials">
      <h2>No trials yet</h2>
      {hasJob(view.study) ? (
        <p>They appear here as they are launched.</p>
      ) : (
        <>
          <p>This study's clients ask for trials and tell their results.</p>
          <Snippet
            text={shellLine(["kriger", "ask", view.study.config?.name ?? ""])}
            what="the command"
          />
        </>
      )}
    </section>
  );
}

function Sections({ view }: { view: StudyView }): JSX.Element {
  const { metric, fields } = view;
  const overview = useRef<HTMLDivElement>(null);
  const model = useRef<HTMLDivElement>(null);
  const [isAtOverview, isAtModel] = [useInView(overview), useInView(model)];
  const explanation = useModel(view, "ExplainStudy", {}, isAtOverview || isAtModel);
  const findings = explanation.data?.parameters;
  const order = useMemo(() => {
    const rank = (name: string): number =>
      findings?.findIndex((finding) => finding.parameter === name) ?? 0;
    return fields.parameters
      .filter((field) => field.spec && axisOf(field, []).levels?.length !== 1)
      .sort((a, b) => rank(a.label) - rank(b.label));
  }, [fields, findings]);
  const showsModel = hasModel(view);
  const isTradeOff = fields.objectives.length > 1;
  const showsTimeline = hasTimeline(view);
  const sections = [
    "Overview",
    "Trials",
    showsModel && "Model",
    showsTimeline && "Timeline",
    "Space",
  ];
  return (
    <>
      <StudyBar view={view} sections={sections.filter((name) => name !== false)} />
      <div id="Overview" class="section">
        <div class="pair" ref={overview}>
          {fields.objectives.length > 0 && (
            <Best view={view} findings={explanation.data?.findings} />
          )}
          {showsModel && <Findings explanation={explanation} rows={view.rows} />}
        </div>
        {metric && (
          <div class="pair">
            {isTradeOff && hasResults(view) && <Scatter view={view} metric={metric} />}
            <History view={view} metric={metric} />
            {hasCurves(view) && <LearningCurves view={view} metric={metric} />}
          </div>
        )}
      </div>
      <div id="Trials" class="section">
        {fields.parameters.length > 0 && metric && view.rows.some(hasLine) && (
          <Parallel view={view} />
        )}
        <TrialTable view={view} />
      </div>
      <div id="Model" class="section" ref={model}>
        {metric && showsModel && (
          <>
            <div class="pair">
              <Importance explanation={explanation} parameters={fields.parameters} />
              {order.length > 1 && <Contour view={view} metric={metric} order={order} />}
            </div>
            <Slices view={view} metric={metric} order={order} />
            {!isTradeOff && <Scatter view={view} metric={metric} />}
          </>
        )}
      </div>
      <div id="Timeline" class="section">
        {showsTimeline && <Timeline view={view} />}
      </div>
    </>
  );
}

function LoadedStudy({ snapshot }: { snapshot: Snapshot }): JSX.Element {
  const view = useStudyView(snapshot);
  const { trial, compare } = useCell(route);
  const [best] = view.winners;
  useKeys({
    b: () => {
      if (best) openTrial(best);
    },
    c: () => {
      if (view.picked.length) go({ trial: undefined, compare: true });
    },
  });
  const close = (): void => go({ trial: undefined, compare: false });
  return (
    <>
      <StudyHeading view={view} />
      {view.rows.length ? <Sections view={view} /> : <NoTrials view={view} />}
      <div id="Space" class="section">
        <SearchSpace study={view.study} />
      </div>
      {trial !== undefined && <TrialDrawer view={view} id={trial} onClose={close} />}
      {compare && <Comparison view={view} onClose={close} />}
    </>
  );
}

export function StudyPage({ name }: { name: string }): JSX.Element {
  const { data, error } = useSnapshot(name);
  if (error?.status === "NOT_FOUND" || error?.status === "INVALID_ARGUMENT") {
    return (
      <section class="card empty">
        <p>
          <Prose text={error.message} />
        </p>
        <a href="#/">All studies</a>
      </section>
    );
  }
  return data ? <LoadedStudy snapshot={data} /> : <Missing error={error} />;
}
