// The buttons that change a study. Each asks first, in a dialog.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call, newRequestId } from "../api/source";
import type { Study } from "../api/types";
import { countOf } from "../model/format";
import { hasEnded, type Row } from "../model/rows";
import { hasJob, isActive, progressOf } from "../model/study";
import type { StudyView } from "../state/study_view";
import { Button } from "../ui/controls";
import { FormDialog } from "../ui/dialog";
import { EnqueueDialog } from "./enqueue";

interface StudyDialogProps {
  study: Study;
  onClose: () => void;
}

function Count({
  label,
  least,
  text,
  onChange,
}: {
  label: string;
  least: number;
  text: string;
  onChange: (text: string) => void;
}): JSX.Element {
  return (
    <label class="field">
      <span>{label}</span>
      <input
        type="number"
        required
        min={least}
        step={1}
        value={text}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </label>
  );
}

function BudgetDialog({ study, onClose }: StudyDialogProps): JSX.Element {
  const spec = study.config?.hyperparameters ?? {};
  const { existing } = progressOf(study);
  const [trials, setTrials] = useState(String(spec.maxTrials ?? existing));
  const [parallel, setParallel] = useState(String(spec.maxParallelTrials ?? 1));
  const update = async (): Promise<string[]> => {
    const overrides = [`hyperparameters.maxTrials=${Number(trials)}`];
    if (hasJob(study)) overrides.push(`hyperparameters.maxParallelTrials=${Number(parallel)}`);
    const { changes = ["Nothing has changed."], warnings = [] } = await call("UpdateStudy", {
      name: study.name,
      overrides,
      requestId: newRequestId(),
    });
    return [...changes, ...warnings];
  };
  return (
    <FormDialog title="Change the budget" verb="Change" onSubmit={update} onClose={onClose}>
      <p class="hint">It counts the {countOf(existing, "trial")} so far.</p>
      <div class="fields">
        <Count
          label="Trials in all"
          least={Math.max(existing, 1)}
          text={trials}
          onChange={setTrials}
        />
        {hasJob(study) && (
          <Count label="At a time" least={1} text={parallel} onChange={setParallel} />
        )}
      </div>
    </FormDialog>
  );
}

function ResumeDialog({ study, onClose }: StudyDialogProps): JSX.Element {
  const budget = study.config?.hyperparameters?.maxTrials;
  const { ended, existing } = progressOf(study);
  const [trials, setTrials] = useState(
    String(budget !== undefined && budget <= ended ? Math.ceil(1.5 * ended) : (budget ?? "")),
  );
  const resume = async (): Promise<string[]> => {
    const maxTrials = trials && Number(trials) !== budget ? Number(trials) : undefined;
    const { study: after, warnings = [] } = await call("ResumeStudy", {
      name: study.name,
      maxTrials,
      requestId: newRequestId(),
    });
    return [
      after && isActive(after)
        ? "The study is running again."
        : `The study has nothing to do: ${after?.reason ?? ""}`,
      ...warnings,
    ];
  };
  return (
    <FormDialog title="Resume the study" verb="Resume" onSubmit={resume} onClose={onClose}>
      <p>It carries on from the {countOf(ended, "trial")} that it has ended.</p>
      {budget !== undefined && (
        <Count label="Trials in all" least={existing} text={trials} onChange={setTrials} />
      )}
    </FormDialog>
  );
}

function StopDialog({ study, onClose }: StudyDialogProps): JSX.Element {
  const stop = async (): Promise<string[]> => {
    await call("StopStudy", { name: study.name });
    return ["The study is stopped."];
  };
  return (
    <FormDialog title="Stop the study?" verb="Stop" tone="danger" onSubmit={stop} onClose={onClose}>
      <p>
        Its running trials go back in the queue. Resuming it reruns them, with their checkpoints.
      </p>
    </FormDialog>
  );
}

export function StudyActions({ view }: { view: StudyView }): JSX.Element {
  const [open, setOpen] = useState<"enqueue" | "budget" | "stop" | "resume">();
  const show = (dialog: typeof open) => (): void => setOpen(dialog);
  const { study } = view;
  const props = { study, onClose: show(undefined) };
  return (
    <>
      <Button label="Enqueue" icon="plus" onClick={show("enqueue")} />
      <Button label="Budget" icon="sliders" onClick={show("budget")} />
      {isActive(study) ? (
        <Button
          label="Stop"
          icon="stop"
          disabled={study.state === "STOPPING"}
          onClick={show("stop")}
        />
      ) : (
        <Button label="Resume" icon="play" onClick={show("resume")} />
      )}
      {open === "enqueue" && (
        <EnqueueDialog
          view={view}
          from={view.rows[Number(study.bestTrial?.id) - 1]}
          onClose={props.onClose}
        />
      )}
      {open === "budget" && <BudgetDialog {...props} />}
      {open === "stop" && <StopDialog {...props} />}
      {open === "resume" && <ResumeDialog {...props} />}
    </>
  );
}

const TRIAL_ACTIONS = {
  Stop: {
    effect: "This is final, and the trial still counts against the budget.",
    done: "is cancelled",
    run: (parent: string, id: string) => call("StopTrial", { name: `${parent}/trials/${id}` }),
  },
  Retry: {
    effect: "It keeps its parameters and its folder, and loses its results.",
    done: "is queued again",
    run: (parent: string, id: string) =>
      call("RetryTrials", { parent, trialIds: [id], requestId: newRequestId() }),
  },
  Discard: {
    effect: "It leaves the model, the budget and the choice of the best.",
    done: "is discarded",
    run: (parent: string, id: string) => call("DiscardTrials", { parent, trialIds: [id] }),
  },
};

export function TrialActions({ view, row }: { view: StudyView; row: Row }): JSX.Element {
  const [open, setOpen] = useState<keyof typeof TRIAL_ACTIONS | "Clone">();
  const show = (dialog: typeof open) => (): void => setOpen(dialog);
  const isOpenToChange = hasEnded(row) && !row.details.discarded;
  return (
    <>
      {!hasEnded(row) && !row.details.discarded && (
        <Button label="Stop" icon="stop" onClick={show("Stop")} />
      )}
      <Button label="Clone" onClick={show("Clone")} />
      {isOpenToChange && <Button label="Retry" onClick={show("Retry")} />}
      {isOpenToChange && <Button label="Discard" onClick={show("Discard")} />}
      {open === "Clone" && <EnqueueDialog view={view} from={row} onClose={show(undefined)} />}
      {open && open !== "Clone" && (
        <FormDialog
          title={`${open} trial ${row.id}?`}
          verb={open}
          tone="danger"
          onClose={show(undefined)}
          onSubmit={async () => {
            await TRIAL_ACTIONS[open].run(view.name, String(row.id));
            return [`Trial ${row.id} ${TRIAL_ACTIONS[open].done}.`];
          }}
        >
          <p>{TRIAL_ACTIONS[open].effect}</p>
        </FormDialog>
      )}
    </>
  );
}
