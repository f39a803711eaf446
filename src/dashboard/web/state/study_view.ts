// A study as the parts of its page share it.

import { useMemo, useRef } from "preact/hooks";
import { call, now, report } from "../api/source";
import type { Method, RequestOf, ResponseOf, Study } from "../api/types";
import type { MetricView } from "../model/axis";
import { type Field, type Fields, fieldsOf, findField, rankRows } from "../model/fields";
import { type Brushes, brushesText, filterRows, parseBrushes } from "../model/filter";
import { hasEnded, hasResult, mergeRows, type Row, rowsOf } from "../model/rows";
import { type Loaded, useCall, useLoaded, useTick } from "./loading";
import { setOptions, useOption } from "./route";

const FEW_TRIALS = 1000;

export interface Snapshot {
  study: Study;
  rows: readonly Row[];
  cursor?: string;
}

async function catchUp(name: string, last?: Snapshot): Promise<Snapshot> {
  const ask = (cursor?: string): Promise<ResponseOf<"TabulateTrials">> =>
    call("TabulateTrials", { parent: `studies/${name}`, cursor });
  let snapshot = last ?? { study: {}, rows: [] };
  let next: ReturnType<typeof ask> | undefined = ask(snapshot.cursor);
  while (next) {
    const { study, table = {}, cursor, reset, more }: ResponseOf<"TabulateTrials"> = await next;
    if (!study) break;
    // The server makes the next page while this one is read.
    next = more ? ask(cursor) : undefined;
    const kept = reset ? [] : snapshot.rows;
    const changed = rowsOf(table);
    snapshot = { study, rows: changed.length ? mergeRows(kept, changed) : kept, cursor };
  }
  return snapshot;
}

/** The browser may share its machine with the trials, so a large study is redrawn less often. */
export function useSnapshot(name: string): Loaded<Snapshot> {
  const trials = useRef(0);
  const loaded = useLoaded(name, (last?: Snapshot) => catchUp(name, last), {
    stamp: useTick(Math.max(1000, Math.min(trials.current / 2, 5000))),
    rest: 2,
  });
  trials.current = loaded.data?.rows.length ?? 0;
  return loaded;
}

export interface StudyView {
  study: Study;
  /** The study's resource name. */
  name: string;
  fields: Fields;
  /** By id. */
  rows: readonly Row[];
  /** The best in `metric` first. */
  ranked: readonly Row[];
  /** Those of `ranked` that pass the filters. */
  shown: readonly Row[];
  isShown: (row: Row) => boolean;
  brushes: Brushes;
  /** The ids of the trials that the reader has chosen. */
  picked: readonly number[];
  /** The best trial's, or the Pareto set's. */
  winners: ReadonlySet<number>;
  /** The one that the charts are about. */
  metric?: Field;
  metricView: MetricView;
  /** Changes with what the model knows. */
  evidence: string;
}

export function useStudyView({ study, rows }: Snapshot): StudyView {
  const [metricKey] = useOption("metric");
  const [brushText] = useOption("brush");
  const [query] = useOption("q");
  const [pickText] = useOption("pick");
  const [scale] = useOption("scale");
  const [outliers] = useOption("outliers");

  const fields = useMemo(() => fieldsOf(study, rows, now), [study, rows]);
  const metric = findField(fields.metrics, metricKey) ?? fields.metrics[0];
  const ranked = useMemo(
    () => rankRows(rows, metric?.sign ? metric : fields.objectives[0]),
    [rows, metric, fields],
  );
  const brushes = useMemo(() => parseBrushes(brushText), [brushText]);
  const shown = useMemo(
    () => filterRows(ranked, fields.all, brushes, query),
    [ranked, fields, brushes, query],
  );
  const metricView = useMemo(
    (): MetricView => ({
      scale: scale === "log" || scale === "linear" ? scale : undefined,
      withOutliers: Boolean(outliers),
    }),
    [scale, outliers],
  );
  return useMemo(() => {
    const shownRows = shown === ranked ? undefined : new Set(shown);
    const best = fields.objectives.length && study.bestTrial ? [study.bestTrial.id] : [];
    const ended = rows.filter((row) => hasEnded(row) && !row.details.discarded);
    return {
      study,
      name: study.name ?? "",
      fields,
      rows,
      ranked,
      shown,
      isShown: (row) => shownRows?.has(row) ?? true,
      brushes,
      picked: [...new Set(pickText.split(",").map(Number))].filter((id) => rows[id - 1]),
      winners: new Set((study.paretoTrialIds ?? best).map(Number)),
      metric,
      metricView,
      evidence: [
        study.uid,
        study.configRevision,
        ended.length,
        ended.reduce((last, row) => Math.max(last, row.end || 0), 0),
      ].join(),
    };
  }, [study, fields, rows, ranked, shown, brushes, pickText, metric, metricView]);
}

/**
 * The view as it was when a chart was last on the screen, if it ever was. A small
 * study's is always the present one, so that its whole page can be printed.
 */
export function useSeenView(view: StudyView, isInView: boolean): StudyView | undefined {
  const seen = useRef<StudyView>();
  if (isInView || view.rows.length <= FEW_TRIALS) seen.current = view;
  return seen.current;
}

export function setBrushes(brushes: Brushes): void {
  setOptions({ brush: brushesText(brushes) });
}

export function setPicked(ids: readonly number[]): void {
  setOptions({ pick: [...new Set(ids)].join(",") });
}

export function hasResults({ rows }: StudyView): boolean {
  return rows.some(hasResult);
}

/** Whether the model has anything to work with. */
export function hasModel(view: StudyView): boolean {
  const { objectives, parameters } = view.fields;
  return objectives.length > 0 && parameters.some((field) => field.spec) && hasResults(view);
}

/**
 * Asks the model about the view's metric. A fit costs the server time, so this
 * keeps it busy for at most a fiftieth of the time that it is on the screen.
 */
export function useModel<M extends Method & ("ExplainStudy" | "PredictSlices" | "PredictContour")>(
  view: StudyView,
  method: M,
  request: RequestOf<M>,
  isWanted: boolean,
): Loaded<ResponseOf<M>> {
  const metric = view.metric === view.fields.objectives[0] ? undefined : view.metric?.label;
  return useCall(
    method,
    { ...request, name: view.name, metric },
    {
      stamp: view.evidence,
      enabled: hasModel(view) && (isWanted || Boolean(report)),
      pause: 4000,
      rest: 50,
    },
  );
}
