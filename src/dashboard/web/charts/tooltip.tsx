import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Field } from "../model/fields";
import { shorten } from "../model/format";
import { kindOf, noteOf } from "../model/rows";
import type { StudyView } from "../state/study_view";
import { Badge, type Fact, Facts } from "../ui/layout";

const GAP = 14;

/** Beside a point of its parent, on the side that has room. */
export function Tooltip({
  x,
  y,
  children,
}: {
  x: number;
  y: number;
  children: ComponentChildren;
}): JSX.Element {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const tip = ref.current;
    const parent = tip?.parentElement?.getBoundingClientRect();
    if (!tip || !parent) return;
    const [left, top] = [parent.left + x, parent.top + y];
    const fits = left + GAP + tip.offsetWidth < innerWidth - GAP;
    tip.style.left = `${Math.max(fits ? left + GAP : left - GAP - tip.offsetWidth, 4)}px`;
    tip.style.top = `${Math.max(Math.min(top - GAP, innerHeight - tip.offsetHeight - GAP), 4)}px`;
  });
  return (
    <div class="tooltip" ref={ref} role="status">
      {children}
    </div>
  );
}

interface TrialTipProps {
  view: StudyView;
  id: number;
  /** Shown before the objectives. */
  fields?: readonly Field[];
  first?: readonly Fact[];
}

export function TrialTip({ view, id, fields = [], first = [] }: TrialTipProps): JSX.Element | null {
  const row = view.rows[id - 1];
  if (!row) return null;
  const shown = new Set([...fields, ...view.fields.objectives, ...view.fields.parameters]);
  const facts = [...shown]
    .filter((field) => field.key !== "id" && field.get(row) !== undefined)
    .slice(0, 12)
    .map((field) => ({ name: field.label, value: shorten(field.format(field.get(row)), 40) }));
  return (
    <>
      <header>
        <strong>
          Trial {id} {row.details.displayName}
        </strong>
        <Badge state={kindOf(row)} />
      </header>
      <Facts style="list" facts={[...first, ...facts]} />
      {noteOf(row) && <p>{shorten(noteOf(row), 160)}</p>}
    </>
  );
}
