import { max, min, range } from "d3-array";
import type { JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { now } from "../api/source";
import { levelAxis, timeAxis } from "../model/axis";
import { formatDuration, formatEnum, formatTime } from "../model/format";
import { type Kind, kindOf, KINDS, spansOf } from "../model/rows";
import { useTick } from "../state/loading";
import { type StudyView, useSeenView } from "../state/study_view";
import { Card, Placeholder } from "../ui/layout";
import { useInView } from "../ui/observers";
import { Plot, type Scene, type Target } from "./plot";
import { TrialTip } from "./tooltip";

interface Bar extends Target {
  id: number;
  xEnd: number;
  start: number;
  end: number;
  kind: Kind;
  isFaint: boolean;
}

function sceneOf(view: StudyView, time: number): Scene<Bar> & { lanes: number } {
  const spans = view.rows
    .flatMap((row) =>
      spansOf(row, time).map(([start, end], i, all) => {
        // An earlier attempt did not end as the trial did.
        const kind: Kind = i < all.length - 1 || row.state === "QUEUED" ? "cancelled" : kindOf(row);
        return { id: row.id, start, end, kind, isFaint: !view.isShown(row) };
      }),
    )
    .sort((a, b) => a.start - b.start);
  const freeFrom: number[] = [];
  const placed = spans.map((span) => {
    const free = freeFrom.findIndex((end) => end <= span.start);
    const lane = free < 0 ? freeFrom.length : free;
    freeFrom[lane] = span.end;
    return { ...span, lane };
  });
  const lanes = freeFrom.length;
  const x = timeAxis([min(spans, (span) => span.start) ?? 0, max(spans, (span) => span.end) ?? 1]);
  const y = levelAxis("Slot", range(lanes, 0, -1));
  const bars = placed.map((span) => ({
    ...span,
    x: x.at(span.start),
    xEnd: x.at(span.end),
    y: y.at(span.lane + 1),
  }));
  return {
    x,
    y,
    lanes,
    targets: bars,
    draw: ({ context, color, x: left, y: top }) => {
      const thickness = Math.max(1, Math.min(16, (0.7 * (top(0) - top(1))) / lanes));
      for (const bar of bars) {
        const width = left(bar.xEnd) - left(bar.x);
        context.fillStyle = color(
          bar.isFaint ? "faint" : view.winners.has(bar.id) ? "best" : bar.kind,
        );
        context.globalAlpha = bar.isFaint ? 0.3 : 0.9;
        context.beginPath();
        context.roundRect(
          left(bar.x),
          top(bar.y) - thickness / 2,
          Math.max(width - 1, 1),
          thickness,
          width > 6 ? 2 : 0,
        );
        context.fill();
      }
    },
  };
}

export function hasTimeline(view: StudyView): boolean {
  return view.rows.some((row) => row.origin !== "ADDED" && row.start > 0);
}

function Chart({ view, isInView }: { view: StudyView; isInView: boolean }): JSX.Element {
  const tick = useTick(2000, isInView && Boolean(view.study.counts?.running));
  // eslint-disable-next-line react-hooks/exhaustive-deps -- running trials grow with the clock
  const scene = useMemo(() => sceneOf(view, now()), [view, tick]);
  const kinds = new Set(scene.targets.map((bar) => bar.kind));
  const names: Record<string, string> = {
    best: view.fields.objectives.length > 1 ? "Pareto set" : "Best",
    cancelled: "Interrupted",
    stopped: "Stopped early",
  };
  return (
    <>
      <Plot
        label="Trials over time"
        scene={scene}
        height={Math.min(340, 60 + 30 * scene.lanes)}
        describe={({ id, start, end }) => (
          <TrialTip
            view={view}
            id={id}
            first={[
              { name: "Started", value: formatTime(start) },
              { name: "Ran for", value: formatDuration((end - start) / 1000) },
            ]}
          />
        )}
      />
      <div class="legend">
        {[...(view.winners.size ? ["best"] : []), ...KINDS.filter((kind) => kinds.has(kind))].map(
          (kind) => (
            <span key={kind}>
              <i class={`bar-key ${kind}`} />
              {names[kind] ?? formatEnum(kind.toUpperCase())}
            </span>
          ),
        )}
      </div>
    </>
  );
}

export function Timeline({ view }: { view: StudyView }): JSX.Element {
  const section = useRef<HTMLElement>(null);
  const isInView = useInView(section);
  const seen = useSeenView(view, isInView);
  return (
    <Card title="Timeline" hint="When each trial ran, and how many at once." sectionRef={section}>
      {seen ? <Chart view={seen} isInView={isInView} /> : <Placeholder height={200} />}
    </Card>
  );
}
