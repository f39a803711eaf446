// Keeps data fresh by short calls. The page holds no connection open, so any
// number of tabs fit in a browser's six, and a proxy has nothing to buffer.

import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { asCallError, type CallError } from "../api/errors";
import { call, report } from "../api/source";
import type { Method, RequestOf, ResponseOf } from "../api/types";
import { Cell, useCell } from "./cell";

const HIDDEN_INTERVAL_MS = 60_000;
const RETRY_MS = 2000;

const refreshes = new Cell(0);

/** Has everything that polls do so at once. */
export function refreshNow(): void {
  refreshes.set(refreshes.get() + 1);
}

document.addEventListener("visibilitychange", () => {
  if (!document.hidden) refreshNow();
});

/** A number that changes every `interval` milliseconds, and seldom in a hidden tab. */
export function useTick(interval: number, enabled = true): number {
  const [tick, setTick] = useState(0);
  const refreshed = useCell(refreshes);
  useEffect(() => {
    if (report || !enabled) return;
    const timer = setTimeout(
      () => setTick(tick + 1),
      document.hidden ? HIDDEN_INTERVAL_MS : interval,
    );
    return () => clearTimeout(timer);
  }, [tick, refreshed, interval, enabled]);
  return tick + refreshed;
}

export interface Pace {
  /** The data is loaded again when this has changed. */
  stamp?: unknown;
  enabled?: boolean;
  /** Between two loads: at least `pause` ms, and `rest` times what the last took. */
  pause?: number;
  rest?: number;
}

export interface Loaded<T> {
  data?: T;
  error?: CallError;
}

/** Loads one thing again and again, never twice at once. */
class Loader<T> {
  readonly state = new Cell<Loaded<T>>({});
  private stamp: unknown = Symbol();
  private next?: () => Promise<void>;
  private notBefore = 0;
  private busy = false;
  private stopped = false;

  update(load: (last?: T) => Promise<T>, { stamp, pause = 0, rest = 0 }: Pace): void {
    if (Object.is(stamp, this.stamp)) return;
    this.stamp = stamp;
    const step = async (): Promise<void> => {
      const start = performance.now();
      const last = this.state.get();
      try {
        const data = await load(last.data);
        if (data !== last.data || last.error) this.state.set({ data });
        const end = performance.now();
        this.notBefore = end + Math.max(pause, rest * (end - start));
      } catch (thrown) {
        const error = asCallError(thrown);
        this.state.set({ data: last.data, error });
        this.notBefore = performance.now() + RETRY_MS;
        if (error.status === "UNAVAILABLE") this.next ??= step;
      }
    };
    this.next = step;
    if (!this.busy) void this.run();
  }

  stop(): void {
    this.stopped = true;
  }

  private async run(): Promise<void> {
    this.busy = true;
    while (this.next && !this.stopped) {
      const wait = this.notBefore - performance.now();
      if (wait > 0) {
        await new Promise((resolve) => setTimeout(resolve, wait));
        continue;
      }
      const step = this.next;
      this.next = undefined;
      await step();
    }
    this.busy = false;
  }
}

/** What `load` gives, from nothing again whenever `key` changes. */
export function useLoaded<T>(
  key: string,
  load: (last?: T) => Promise<T>,
  pace: Pace = {},
): Loaded<T> {
  // eslint-disable-next-line react-hooks/exhaustive-deps -- one for each key
  const loader = useMemo(() => new Loader<T>(), [key]);
  useLayoutEffect(() => {
    if (pace.enabled ?? true) loader.update(load, pace);
  });
  useLayoutEffect(() => () => loader.stop(), [loader]);
  return useCell(loader.state);
}

export function useCall<M extends Method>(
  method: M,
  request: RequestOf<M>,
  pace?: Pace,
): Loaded<ResponseOf<M>> {
  return useLoaded(method + JSON.stringify(request), () => call(method, request), pace);
}
