import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { callServer } from "../api/server";
import { matches } from "../model/filter";
import { formatSize } from "../model/format";
import { plainLog } from "../model/log_text";
import type { Row } from "../model/rows";
import { bytesOf } from "../model/values";
import { useLoaded, useTick } from "../state/loading";
import { Button, CopyButton, Search } from "../ui/controls";

const FIRST_TAIL_BYTES = 128 << 10;
const MOST_TAIL_BYTES = 8 << 20;

/** The last bytes of a log, which end at `end`. */
interface Tail {
  bytes: Uint8Array;
  end: number;
}

async function readOn(name: string, size: number, last?: Tail): Promise<Tail> {
  const pieces = await callServer("StreamLogs", { name, offset: String(last?.end ?? -size) });
  if (last && !pieces.length) return last;
  const parts = [last?.bytes ?? new Uint8Array(), ...pieces.map((piece) => bytesOf(piece.data))];
  const bytes = new Uint8Array(await new Blob(parts as BlobPart[]).arrayBuffer());
  return { bytes: bytes.slice(-size), end: Number(pieces.at(-1)?.nextOffset ?? 0) };
}

export function Log({ name, row }: { name: string; row: Row }): JSX.Element {
  const [size, setSize] = useState(FIRST_TAIL_BYTES);
  const [query, setQuery] = useState("");
  const tick = useTick(1000, row.state === "RUNNING");
  const { data, error } = useLoaded(`${name} ${size}`, (last?: Tail) => readOn(name, size, last), {
    stamp: `${tick} ${row.state}`,
    rest: 5,
  });
  const isCut = data && data.end > data.bytes.length;
  const text = useMemo(() => {
    // As a stream, so that a character that is half written waits for its rest.
    const lines = plainLog(new TextDecoder().decode(data?.bytes, { stream: true })).split("\n");
    return lines
      .slice(isCut && lines.length > 2 ? 1 : 0)
      .filter((line) => matches(line, query))
      .join("\n");
  }, [data, isCut, query]);

  // It follows the end until the reader scrolls away from there.
  const box = useRef<HTMLPreElement>(null);
  const follows = useRef(true);
  useLayoutEffect(() => {
    if (follows.current) box.current?.scrollTo({ top: box.current.scrollHeight });
  }, [text]);

  return (
    <section aria-label="Log">
      <header>
        <h3>
          Log{" "}
          {isCut && (
            <span class="hint">
              the last {formatSize(data.bytes.length)} of {formatSize(data.end)}
            </span>
          )}
        </h3>
        <div class="tools">
          {isCut && size < MOST_TAIL_BYTES && (
            <Button label="Show more" tone="quiet" onClick={() => setSize(size * 8)} />
          )}
          <Search label="Filter lines" value={query} onChange={setQuery} />
          <CopyButton label="Copy the log" compact text={() => text} />
        </div>
      </header>
      <pre
        class="log"
        ref={box}
        tabIndex={0}
        onScroll={({ currentTarget: pre }) => {
          follows.current = pre.scrollHeight - pre.scrollTop - pre.clientHeight < 20;
        }}
      >
        {text || (
          <span class="muted">
            {error?.message ?? (data && (query ? "No line matches." : "No output."))}
          </span>
        )}
      </pre>
    </section>
  );
}
