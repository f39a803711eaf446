import { range } from "d3-array";
import type { JSX } from "preact";
import { usePalette } from "./palette";

/** The legend of the palette's ramp. */
export function Ramp({ from, to }: { from: string; to: string }): JSX.Element {
  const { ramp } = usePalette();
  const stops = range(9).map((i) => ramp(i / 8));
  return (
    <span>
      {from}
      <i class="ramp" style={{ background: `linear-gradient(to right, ${stops.join()})` }} />
      {to}
    </span>
  );
}
