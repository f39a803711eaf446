import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { downloadArtifact, readArtifact } from "../api/server";
import type { Artifact } from "../api/types";
import { formatSize } from "../model/format";
import type { Row } from "../model/rows";
import { textOf } from "../model/values";
import { useCall, useLoaded, useTick } from "../state/loading";
import { Button } from "../ui/controls";
import { Missing } from "../ui/layout";

const PAGE = 50;
// None of these can carry a script. Markup, SVG included, is shown as its text.
const IMAGE = /\.(png|jpe?g|gif|webp)$/i;
const TEXT = /\.(txt|log|md|json|jsonl|csv|tsv|ya?ml|toml|ini|cfg|py|sh|html?|xml|svg)$/i;

function canPreview({ path, sizeBytes }: Artifact): boolean {
  const size = Number(sizeBytes ?? 0);
  return (
    (IMAGE.test(textOf(path)) && size < 16 << 20) || (TEXT.test(textOf(path)) && size < 1 << 20)
  );
}

function Picture({ bytes, name }: { bytes: ArrayBuffer; name: string }): JSX.Element {
  const [url, setUrl] = useState<string>();
  useEffect(() => {
    // With this type it is a picture or nothing, even if it is opened in a tab.
    const made = URL.createObjectURL(new Blob([bytes], { type: "image/png" }));
    setUrl(made);
    return () => URL.revokeObjectURL(made);
  }, [bytes]);
  return <img src={url} alt={name} />;
}

function Preview({
  trial,
  artifact: { path = "", sizeBytes },
}: {
  trial: string;
  artifact: Artifact;
}): JSX.Element {
  const { data, error } = useLoaded(`${trial} ${path}`, () => readArtifact(trial, path), {
    stamp: sizeBytes,
  });
  if (!data) return <Missing error={error} />;
  if (IMAGE.test(textOf(path))) return <Picture bytes={data} name={textOf(path)} />;
  return (
    <pre class="log" tabIndex={0}>
      {new TextDecoder().decode(data)}
    </pre>
  );
}

export function Artifacts({ name, row }: { name: string; row: Row }): JSX.Element {
  const [pageTokens, setPageTokens] = useState<string[]>([]);
  const [previewed, setPreviewed] = useState<string>();
  const tick = useTick(5000, row.state === "RUNNING");
  const request = { parent: name, pageSize: PAGE, pageToken: pageTokens.at(-1) };
  const { data, error } = useCall("ListArtifacts", request, {
    stamp: `${tick} ${row.state}`,
    rest: 20,
  });
  const next = data?.nextPageToken;
  return (
    <section aria-label="Artifacts">
      <header>
        <h3>Artifacts</h3>
        {Boolean(next ?? pageTokens.length) && (
          <div class="tools">
            <Button
              label="Previous files"
              icon="left"
              compact
              disabled={!pageTokens.length}
              onClick={() => setPageTokens(pageTokens.slice(0, -1))}
            />
            <Button
              label="Next files"
              icon="right"
              compact
              disabled={!next}
              onClick={() => setPageTokens([...pageTokens, next ?? ""])}
            />
          </div>
        )}
      </header>
      {!data?.artifacts && (
        <p class="hint">{error?.message ?? (data && "Its folder has no files.")}</p>
      )}
      <ul class="files">
        {data?.artifacts?.map((artifact) => {
          const { path = "" } = artifact;
          const isOpen = path === previewed;
          return (
            <li key={path}>
              <div>
                <code>{textOf(path)}</code>
                {canPreview(artifact) && (
                  <Button
                    label={isOpen ? "Hide" : "Preview"}
                    tone="quiet"
                    onClick={() => setPreviewed(isOpen ? undefined : path)}
                  />
                )}
                <span class="hint">{formatSize(Number(artifact.sizeBytes ?? 0))}</span>
                <Button
                  label={`Download ${textOf(path)}`}
                  icon="download"
                  compact
                  tone="quiet"
                  onClick={() => downloadArtifact(name, path)}
                />
              </div>
              {isOpen && <Preview trial={name} artifact={artifact} />}
            </li>
          );
        })}
      </ul>
    </section>
  );
}
