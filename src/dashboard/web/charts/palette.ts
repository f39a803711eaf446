// The theme's colours, for a canvas, which cannot use CSS.

import { interpolateViridis } from "d3-scale-chromatic";
import { useMemo } from "preact/hooks";
import { useCell } from "../state/cell";
import { theme } from "../state/theme";

export interface Palette {
  /** The CSS variable of this name. */
  color: (name: string) => string;
  /** From the worst at 0, which fades into the page, to the best at 1. */
  ramp: (goodness: number) => string;
}

/** How many colours `--series-N` there are. */
export const SERIES = 8;

export function usePalette(): Palette {
  const current = useCell(theme);
  return useMemo(() => {
    const style = getComputedStyle(document.documentElement);
    const known = new Map<string, string>();
    return {
      color: (name) => {
        const color = known.get(name) ?? style.getPropertyValue(`--${name}`).trim();
        known.set(name, color);
        return color;
      },
      ramp: (goodness) =>
        interpolateViridis(current === "dark" ? 0.12 + 0.86 * goodness : 0.95 - 0.8 * goodness),
    };
  }, [current]);
}
