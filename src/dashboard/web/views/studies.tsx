import type { JSX } from "preact";
import { call, now } from "../api/source";
import type { Study } from "../api/types";
import { matches } from "../model/filter";
import {
  ABSENT,
  countOf,
  formatAge,
  formatCount,
  formatEnum,
  formatNumber,
  formatTime,
} from "../model/format";
import { goalText, objectivesOf, progressOf } from "../model/study";
import { timeOf } from "../model/values";
import { useLoaded, useTick } from "../state/loading";
import { hrefOf, useOption } from "../state/route";
import { Search, Select, Snippet } from "../ui/controls";
import { Badge, Empty, Missing } from "../ui/layout";
import { Labels, Progress } from "./progress";

const STATES = [
  { key: "", label: "Any state" },
  ...["ACTIVE", "STOPPED", "COMPLETED", "FAILED"].map((key) => ({ key, label: formatEnum(key) })),
];

/** The newest first. */
async function listStudies(): Promise<Study[]> {
  const studies: Study[] = [];
  let pageToken: string | undefined;
  do {
    const page = await call("ListStudies", { pageToken });
    studies.push(...(page.studies ?? []));
    pageToken = page.nextPageToken;
  } while (pageToken);
  return studies.reverse();
}

function searchText(study: Study): string {
  const { name, description, labels = {} } = study.config ?? {};
  return [
    name,
    description,
    study.state,
    ...objectivesOf(study).map(goalText),
    ...Object.entries(labels).map((label) => label.join("=")),
  ].join(" ");
}

function StudyRow({
  study,
  onLabel,
}: {
  study: Study;
  onLabel: (label: string) => void;
}): JSX.Element {
  const { ended, expected } = progressOf(study);
  const objectives = objectivesOf(study);
  const created = timeOf(study.createTime);
  const best = study.bestTrial?.objective;
  const front = study.paretoTrialIds?.length;
  return (
    <tr>
      <th scope="row">
        <a href={hrefOf({ study: study.config?.name, options: new URLSearchParams() })}>
          {study.config?.name}
        </a>
        <small>{study.config?.description}</small>
      </th>
      <td>
        <Badge state={study.state ?? ""} />
      </td>
      <td>
        <Progress study={study} />
        <small>
          {formatCount(ended)} of {formatCount(expected)}
          {study.counts?.running ? `, ${study.counts.running} running` : ""}
        </small>
      </td>
      <td>
        <strong>
          {front
            ? countOf(front, "trade-off")
            : best === undefined
              ? ABSENT
              : formatNumber(Number(best), 5)}
        </strong>
        <small>{objectives.map(goalText).join(", ") || "no objective"}</small>
      </td>
      <td>
        <Labels study={study} onPick={onLabel} />
      </td>
      <td class="muted" title={formatTime(created)}>
        {formatAge(created, now())}
      </td>
    </tr>
  );
}

export function Studies(): JSX.Element {
  const { data, error } = useLoaded("studies", listStudies, { stamp: useTick(2000), rest: 10 });
  const [query, setQuery] = useOption("q");
  const [state, setState] = useOption("state");
  const shown =
    data?.filter(
      (study) => (!state || study.state === state) && matches(searchText(study), query),
    ) ?? [];
  return (
    <>
      <div class="heading">
        <h1>Studies</h1>
        <div class="tools">
          <Search label="Search studies" value={query} onChange={setQuery} />
          <Select label="State" value={state} options={STATES} onChange={setState} />
        </div>
      </div>
      <section class="card flush" aria-label="Studies">
        {!data && <Missing error={error} />}
        {data?.length === 0 && (
          <div class="empty">
            <p>No studies yet. One appears here as soon as it starts:</p>
            <Snippet text="kriger run config.yaml -- python train.py" what="the command" />
          </div>
        )}
        {Boolean(data?.length) && shown.length === 0 && <Empty>No study matches.</Empty>}
        {shown.length > 0 && (
          <table class="studies">
            <thead>
              <tr>
                {["Study", "State", "Trials", "Best", "Labels", "Created"].map((name) => (
                  <th key={name}>{name}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {shown.map((study) => (
                <StudyRow key={study.uid} study={study} onLabel={setQuery} />
              ))}
            </tbody>
          </table>
        )}
      </section>
    </>
  );
}
