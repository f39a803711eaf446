import type { JSX } from "preact";
import { now, report } from "../api/source";
import { formatCount, formatDuration, formatPercent, formatTime } from "../model/format";
import {
  elapsedSeconds,
  goalText,
  isActive,
  objectivesOf,
  progressOf,
  savedShare,
} from "../model/study";
import { timeOf } from "../model/values";
import { useTick } from "../state/loading";
import type { StudyView } from "../state/study_view";
import { CopyButton } from "../ui/controls";
import { Badge, Note, Prose } from "../ui/layout";
import { StudyActions } from "./actions";
import { Counts, Labels, Progress } from "./progress";

export function StudyHeading({ view }: { view: StudyView }): JSX.Element {
  const { study } = view;
  useTick(1000, isActive(study));
  const { ended, expected } = progressOf(study);
  const goals = objectivesOf(study).map(goalText).join(", ");
  const saved = savedShare(study);
  return (
    <>
      <div class="heading">
        <div>
          <div class="title">
            <h1>{study.config?.name}</h1>
            <Badge state={study.state ?? ""} />
            <Labels study={study} />
          </div>
          <p class="hint">
            {[goals.replace(/^m/, "M"), study.config?.description].filter(Boolean).join(" · ")}
          </p>
        </div>
        {!report && (
          <div class="tools">
            <StudyActions view={view} />
            <CopyButton
              label="Copy a link to this view"
              icon="link"
              compact
              text={() => location.href}
            />
          </div>
        )}
      </div>
      <div class="standing">
        <Progress study={study} />
        <p>
          <span>
            <strong>
              {formatCount(ended)} of {formatCount(expected)} trials
            </strong>
            <Counts study={study} />
          </span>
          <span title={`Created ${formatTime(timeOf(study.createTime))}`}>
            {study.state === "COMPLETED" && study.reason && (
              <>
                <Prose text={study.reason} />{" "}
              </>
            )}
            {saved > 0 && `Early stopping saved ${formatPercent(saved)} of the trials' time. `}
            {isActive(study) ? "Running for" : "Took"}{" "}
            {formatDuration(
              Math.floor(elapsedSeconds(study, now())) || elapsedSeconds(study, now()),
            )}
            .
          </span>
        </p>
      </div>
      {study.reason && study.state !== "COMPLETED" && (
        <Note tone={study.state === "FAILED" ? "failed" : ""}>
          <p>
            <Prose text={study.reason} />
          </p>
        </Note>
      )}
    </>
  );
}
