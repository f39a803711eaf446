import type { JSX } from "preact";
import type { Study } from "../api/types";
import { formatCount } from "../model/format";
import { progressOf } from "../model/study";

const PARTS = ["succeeded", "stopped", "failed", "cancelled", "running", "queued"] as const;

function countsText(study: Study): string {
  const counts = study.counts ?? {};
  return (
    PARTS.flatMap((part) => (counts[part] ? `${formatCount(counts[part])} ${part}` : [])).join(
      ", ",
    ) || "no trials"
  );
}

/** The legend of the progress bar. */
export function Counts({ study: { counts = {} } }: { study: Study }): JSX.Element {
  return (
    <>
      {PARTS.filter((part) => counts[part]).map((part) => (
        <span key={part} class={`count ${part}`}>
          {formatCount(counts[part] ?? 0)} {part}
        </span>
      ))}
    </>
  );
}

export function Progress({ study }: { study: Study }): JSX.Element {
  const { ended, expected } = progressOf(study);
  const label = countsText(study);
  return (
    <div
      class="progress"
      role="progressbar"
      aria-label={label}
      title={label}
      aria-valuenow={ended}
      aria-valuemax={expected}
    >
      {PARTS.map((part) => (
        <i
          key={part}
          class={part}
          style={{ width: `${(100 * (study.counts?.[part] ?? 0)) / (expected || 1)}%` }}
        />
      ))}
    </div>
  );
}

export function Labels({
  study,
  onPick,
}: {
  study: Study;
  onPick?: (label: string) => void;
}): JSX.Element {
  const labels = Object.entries(study.config?.labels ?? {}).map(([key, value]) =>
    value ? `${key}=${value}` : key,
  );
  return (
    <span class="labels">
      {labels.sort().map((label) =>
        onPick ? (
          <button key={label} type="button" class="tag" onClick={() => onPick(label)}>
            {label}
          </button>
        ) : (
          <span key={label} class="tag">
            {label}
          </span>
        ),
      )}
    </span>
  );
}
