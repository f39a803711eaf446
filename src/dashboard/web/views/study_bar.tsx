// What stays at the top of a study's page: its sections, and the choices that
// hold for all its charts.

import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { setOptions } from "../state/route";
import type { StudyView } from "../state/study_view";
import { Check, Select } from "../ui/controls";
import { FilterChips } from "./filters";

const SCALES = [
  { key: "", label: "Auto scale" },
  { key: "linear", label: "Linear" },
  { key: "log", label: "Log" },
];

/** The last section whose top has passed the upper third of the window. */
function useCurrentSection(sections: readonly string[]): string | undefined {
  const [current, setCurrent] = useState(sections[0]);
  useEffect(() => {
    const look = (): void => {
      const isAtEnd =
        scrollY > 0 && scrollY + innerHeight >= document.documentElement.scrollHeight - 2;
      const isReached = (name: string): boolean =>
        isAtEnd ||
        (document.getElementById(name)?.getBoundingClientRect().top ?? 0) < innerHeight / 3;
      setCurrent(sections.findLast(isReached) ?? sections[0]);
    };
    addEventListener("scroll", look, { passive: true });
    return () => removeEventListener("scroll", look);
  }, [sections]);
  return current;
}

export function StudyBar({
  view,
  sections,
}: {
  view: StudyView;
  sections: readonly string[];
}): JSX.Element {
  const current = useCurrentSection(sections);
  const { metric, fields, metricView } = view;
  return (
    <div class="bar">
      <nav aria-label="Sections">
        {sections.map((name) => (
          <button
            key={name}
            type="button"
            aria-current={name === current}
            onClick={() => document.getElementById(name)?.scrollIntoView()}
          >
            {name}
          </button>
        ))}
      </nav>
      <FilterChips view={view} />
      {metric && (
        <div class="tools">
          <Check
            checked={metricView.withOutliers ?? false}
            onChange={(checked) => setOptions({ outliers: checked ? "1" : "" })}
          >
            Fit outliers
          </Check>
          <Select
            label="Scale"
            value={metricView.scale ?? ""}
            options={SCALES}
            onChange={(scale) => setOptions({ scale })}
          />
          {fields.metrics.length > 1 && (
            <Select
              label="Metric"
              prefix="Metric"
              value={metric.key}
              options={fields.metrics}
              onChange={(key) => setOptions({ metric: key })}
            />
          )}
        </div>
      )}
    </div>
  );
}
