import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { causesOf } from "../model/failures";
import { countOf, formatCount, shorten } from "../model/format";
import type { Row } from "../model/rows";
import { trialHref } from "../state/route";

const MOST_CAUSES = 3;
const MOST_LINKS = 5;

/** Why trials have failed, with links to the latest of each cause. */
export function Failures({ rows }: { rows: readonly Row[] }): JSX.Element | null {
  const causes = useMemo(() => causesOf(rows), [rows]);
  if (!causes.length) return null;
  return (
    <ul class="causes" aria-label="Failures">
      {causes.slice(0, MOST_CAUSES).map(({ reason, ids }) => (
        <li key={reason}>
          <span class="tag failed">{formatCount(ids.length)} failed</span>
          <span>
            {shorten(reason, 200)}
            <span class="links">
              {ids.length > MOST_LINKS ? "The latest" : ids.length > 1 ? "Trials" : "Trial"}
              {ids.slice(-MOST_LINKS).map((id) => (
                <a key={id} href={trialHref(id)} aria-label={`Failed trial ${id}`}>
                  {id}
                </a>
              ))}
            </span>
          </span>
        </li>
      ))}
      {causes.length > MOST_CAUSES && (
        <li class="muted">The table has {countOf(causes.length - MOST_CAUSES, "rarer cause")}.</li>
      )}
    </ul>
  );
}
