import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { csvOf } from "../model/csv";
import { alignedIn, type Field, findField, ID, sortRows, STATE } from "../model/fields";
import { withBrush } from "../model/filter";
import { countOf, formatCount, formatEnum } from "../model/format";
import { kindOf, KINDS, noteOf, type Row } from "../model/rows";
import { go, openTrial, trialHref, useOption } from "../state/route";
import { setBrushes, setPicked, type StudyView } from "../state/study_view";
import { Button, Check, Search, Select } from "../ui/controls";
import { Dialog } from "../ui/dialog";
import { Icon } from "../ui/icon";
import { Badge, Card, Empty } from "../ui/layout";
import { FieldValue } from "./trial_facts";

const PAGE = 15;
const OTHER_METRICS = 4;

/** The shown trials in the table's order. The option is a field's key, after "-" if it descends. */
export function useSortedRows(view: StudyView): readonly Row[] {
  const [sort] = useOption("sort");
  return useMemo(() => {
    const field = findField(view.fields.all, sort.replace(/^-/, ""));
    return field ? sortRows(view.shown, field, sort.startsWith("-")) : view.shown;
  }, [view.shown, view.fields, sort]);
}

/** The option lists the keys of the columns that are not as by default. */
function useColumns({ fields, rows }: StudyView): [Field[], (field: Field) => void] {
  const [option, setOption] = useOption("columns");
  const toggled = option ? option.split("\t") : [];
  const [hasSteps, hasDurations] = useMemo(
    () => [
      rows.some((row) => row.step > 1),
      rows.some((row) => row.origin !== "ADDED" || row.details.duration),
    ],
    [rows],
  );
  const isUsual = (field: Field): boolean => {
    if (field.key === "step") return hasSteps;
    if (field.key === "duration") return hasDurations;
    return (
      field.role !== "metric" ||
      fields.metrics.filter((each) => each.role === "metric").indexOf(field) < OTHER_METRICS
    );
  };
  return [
    fields.all.filter(
      (field) => field !== ID && field !== STATE && isUsual(field) !== toggled.includes(field.key),
    ),
    ({ key }) =>
      setOption(
        (toggled.includes(key) ? toggled.filter((each) => each !== key) : [...toggled, key]).join(
          "\t",
        ),
      ),
  ];
}

function saveCsv(view: StudyView, rows: readonly Row[]): void {
  // Without the mark, Excel reads UTF-8 as another encoding.
  const href = URL.createObjectURL(
    new Blob(["\uFEFF", csvOf(rows, view.fields.all)], { type: "text/csv" }),
  );
  Object.assign(document.createElement("a"), {
    href,
    download: `${view.study.config?.name ?? "trials"}.csv`,
  }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function alignment(field: Field): string {
  return field === ID ||
    field === STATE ||
    field.spec?.type === "CATEGORICAL" ||
    field.spec?.type === "BOOLEAN"
    ? "text"
    : "number";
}

function Heading({ view, field }: { view: StudyView; field: Field }): JSX.Element {
  const [chosen, setSort] = useOption("sort");
  const ranked = view.metric?.sign ? view.metric : view.fields.objectives[0];
  const sort = chosen || (ranked ? `${ranked.sign === 1 ? "-" : ""}${ranked.key}` : "-id");
  const direction =
    sort === field.key ? "ascending" : sort === `-${field.key}` ? "descending" : undefined;
  const descends = direction ? direction === "ascending" : field.sign === 1;
  return (
    <th class={`${alignment(field)} ${field.role}`} aria-sort={direction}>
      <button
        type="button"
        title={field.label}
        onClick={() => setSort(`${descends ? "-" : ""}${field.key}`)}
      >
        <span>{field.label}</span>
        {direction && <Icon name={direction === "ascending" ? "up" : "down"} />}
      </button>
    </th>
  );
}

function TrialRow({
  view,
  row,
  columns,
  hasNotes,
}: {
  view: StudyView;
  row: Row;
  columns: readonly Field[];
  hasNotes: boolean;
}): JSX.Element {
  const isPicked = view.picked.includes(row.id);
  return (
    <tr
      class={`${isPicked ? "picked" : ""} ${row.details.discarded ? "muted" : ""}`}
      onClick={(event) => {
        const isPlain =
          event.target instanceof Element &&
          !event.target.closest("a, label") &&
          getSelection()?.isCollapsed;
        if (isPlain) openTrial(row.id);
      }}
    >
      <td>
        <Check
          checked={isPicked}
          onChange={(checked) =>
            setPicked(
              checked ? [...view.picked, row.id] : view.picked.filter((id) => id !== row.id),
            )
          }
        >
          <span class="unseen">Select trial {row.id}</span>
        </Check>
      </td>
      <th scope="row">
        <a href={trialHref(row.id)}>{row.id}</a>
        {view.winners.has(row.id) && (
          <span role="img" aria-label="Best" title="Best">
            <Icon name="star" />
          </span>
        )}
        {row.details.displayName && <span class="muted"> {row.details.displayName}</span>}
      </th>
      <td>
        <Badge state={kindOf(row)} />
      </td>
      {columns.map((field) => (
        <td key={field.key} class={`${alignment(field)} ${field.role}`}>
          <FieldValue field={field} row={row} />
        </td>
      ))}
      {hasNotes && (
        <td class="remark" title={noteOf(row)}>
          {/* What the program said is what tells two failures apart. */}
          {noteOf(row).replace(/^exited with code \d+: /, "")}
        </td>
      )}
    </tr>
  );
}

function StateFilter({ view }: { view: StudyView }): JSX.Element {
  const chosen = String(view.brushes.get(STATE.key)?.in?.[0] ?? "");
  const present = useMemo(() => new Set(view.rows.map(kindOf)), [view.rows]);
  const options = KINDS.filter((kind) => present.has(kind) || kind === chosen).map((key) => ({
    key,
    label: formatEnum(key.toUpperCase()),
  }));
  return (
    <Select
      label="State"
      value={chosen}
      options={[{ key: "", label: "Any state" }, ...options]}
      onChange={(kind) =>
        setBrushes(withBrush(view.brushes, STATE.key, kind ? { in: [kind] } : undefined))
      }
    />
  );
}

export function TrialTable({ view }: { view: StudyView }): JSX.Element {
  const rows = useSortedRows(view);
  const [columns, toggleColumn] = useColumns(view);
  const [query, setQuery] = useOption("q");
  const [sort] = useOption("sort");
  const [wantedPage, setPage] = useState(0);
  const [choosesColumns, setChoosesColumns] = useState(false);
  useLayoutEffect(() => setPage(0), [query, sort, view.brushes]);
  const lastPage = Math.max(Math.ceil(rows.length / PAGE) - 1, 0);
  const page = Math.min(wantedPage, lastPage);
  const onPage = rows.slice(page * PAGE, (page + 1) * PAGE);
  const hasNotes = useMemo(() => view.rows.some(noteOf), [view.rows]);
  const cells = columns.map((field) => alignedIn(field, onPage));
  const total = countOf(view.rows.length, "trial");
  const tools = (
    <>
      <Search label="Search trials" value={query} onChange={setQuery} />
      <StateFilter view={view} />
      <Button label="Columns" icon="columns" onClick={() => setChoosesColumns(true)} />
      <Button label="CSV" icon="download" onClick={() => saveCsv(view, rows)} />
    </>
  );
  return (
    <Card
      title="Trials"
      hint={
        <span role="status">
          {rows.length < view.rows.length ? `${formatCount(rows.length)} of ${total}` : total}
        </span>
      }
      tools={tools}
    >
      {rows.length ? (
        <div class="scroller bleed">
          <table class="trials">
            <thead>
              <tr>
                <td>
                  <Check
                    checked={onPage.every((row) => view.picked.includes(row.id))}
                    onChange={(checked) =>
                      setPicked(
                        checked
                          ? [...view.picked, ...onPage.map((row) => row.id)]
                          : view.picked.filter((id) => !onPage.some((row) => row.id === id)),
                      )
                    }
                  >
                    <span class="unseen">Select this page</span>
                  </Check>
                </td>
                {[ID, STATE, ...columns].map((field) => (
                  <Heading key={field.key} view={view} field={field} />
                ))}
                {hasNotes && <th class="remark">Note</th>}
              </tr>
            </thead>
            <tbody>
              {onPage.map((row) => (
                <TrialRow key={row.id} view={view} row={row} columns={cells} hasNotes={hasNotes} />
              ))}
            </tbody>
          </table>
        </div>
      ) : (
        <Empty>No trial passes the filters.</Empty>
      )}
      <footer>
        <div class="tools">
          {view.picked.length ? (
            <>
              <Button
                label={`Compare ${view.picked.length}`}
                tone="primary"
                onClick={() => go({ trial: undefined, compare: true })}
              />
              <Button label="Clear selection" tone="quiet" onClick={() => setPicked([])} />
            </>
          ) : (
            <span class="hint">Select trials to compare them.</span>
          )}
        </div>
        {lastPage > 0 && (
          <div class="tools">
            <span class="hint">
              {formatCount(page * PAGE + 1)}–{formatCount(page * PAGE + onPage.length)} of{" "}
              {formatCount(rows.length)}
            </span>
            <Button
              label="Previous page"
              icon="left"
              compact
              disabled={page === 0}
              onClick={() => setPage(page - 1)}
            />
            <Button
              label="Next page"
              icon="right"
              compact
              disabled={page === lastPage}
              onClick={() => setPage(page + 1)}
            />
          </div>
        )}
      </footer>
      {choosesColumns && (
        <Dialog title="Columns" onClose={() => setChoosesColumns(false)}>
          <div class="fields">
            {view.fields.all
              .filter((field) => field !== ID && field !== STATE)
              .map((field) => (
                <Check
                  key={field.key}
                  checked={columns.includes(field)}
                  onChange={() => toggleColumn(field)}
                >
                  {field.label}
                </Check>
              ))}
          </div>
        </Dialog>
      )}
    </Card>
  );
}
