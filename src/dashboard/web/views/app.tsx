// What is around every page.

import type { JSX } from "preact";
import { useErrorBoundary, useLayoutEffect, useState } from "preact/hooks";
import { connection, hasToken, setToken } from "../api/server";
import { report } from "../api/source";
import { formatTime } from "../model/format";
import { useCell } from "../state/cell";
import { route } from "../state/route";
import { theme, toggleTheme } from "../state/theme";
import { Button, Snippet } from "../ui/controls";
import { Dialog, Toast } from "../ui/dialog";
import { Logo } from "../ui/icon";
import { useKeys } from "../ui/keys";
import { Facts, Note } from "../ui/layout";
import { Studies } from "./studies";
import { StudyPage } from "./study";

const KEYS = {
  "/": "Search",
  b: "Open the best trial",
  c: "Compare the selected trials",
  "j k": "In a trial: the table's next or previous",
  "← → Enter": "In a chart: visit its trials, and open one",
  Esc: "Close",
  t: "Switch the theme",
  "?": "This help",
};

function Help({ onClose }: { onClose: () => void }): JSX.Element {
  const facts = Object.entries(KEYS).map(([keys, name]) => ({
    name,
    value: keys.split(" ").map((key) => <kbd key={key}>{key}</kbd>),
  }));
  return (
    <Dialog title="Keys" onClose={onClose}>
      <Facts style="list" facts={facts} />
      <details>
        <summary>Licences of the libraries in this page</summary>
        <pre class="log">{document.getElementById("licences")?.textContent}</pre>
      </details>
    </Dialog>
  );
}

function SignIn(): JSX.Element {
  const [text, setText] = useState("");
  return (
    <form
      class="card sign-in"
      onSubmit={(event) => {
        event.preventDefault();
        setToken(new URLSearchParams(text.split("?").at(-1)).get("token") ?? text);
      }}
    >
      <h1>This dashboard needs its token</h1>
      <p>Open the link that this command prints, or paste it here.</p>
      <Snippet text="kriger dashboard" what="the command" />
      {hasToken() && (
        <Note tone="failed">The token that this browser has is not this server's.</Note>
      )}
      <label class="field">
        <span>Link or token</span>
        <input
          type="password"
          autocomplete="off"
          required
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </label>
      <Button label="Continue" tone="primary" />
    </form>
  );
}

function Page({ study }: { study?: string }): JSX.Element {
  const [error] = useErrorBoundary((thrown) => console.error(thrown)) as [unknown, () => void];
  if (error instanceof Error)
    return <Note tone="failed">This page has met a fault of its own: {error.message}</Note>;
  return study ? <StudyPage name={study} /> : <Studies />;
}

export function App(): JSX.Element {
  const routed = useCell(route).study;
  const study = report?.study ?? routed;
  const state = useCell(connection);
  const isDark = useCell(theme) === "dark";
  const [showsHelp, setShowsHelp] = useState(false);
  const isLocked = !report && state === "locked";
  useKeys({
    t: toggleTheme,
    "?": () => setShowsHelp(true),
    "/": () => document.querySelector<HTMLElement>("input[type=search]")?.focus(),
  });
  useLayoutEffect(() => {
    document.title = study ? `${study} · Kriger` : "Kriger";
    scrollTo(0, 0);
  }, [study]);
  return (
    <>
      <header class="top">
        <nav aria-label="Breadcrumbs">
          <a class="brand" href={report ? undefined : "#/"}>
            <Logo />
            Kriger
          </a>
          {study && !report && <a href="#/">Studies</a>}
          {study && <span>{study}</span>}
        </nav>
        {report && <span class="status">Exported {formatTime(report.time)}</span>}
        {!report && !isLocked && (
          <span class={`status ${state}`} role="status">
            {state === "live" ? "Live" : "Reconnecting"}
          </span>
        )}
        <Button
          label={isDark ? "Light theme" : "Dark theme"}
          icon={isDark ? "sun" : "moon"}
          compact
          tone="quiet"
          onClick={toggleTheme}
        />
        <Button
          label="Keys and licences"
          icon="help"
          compact
          tone="quiet"
          onClick={() => setShowsHelp(true)}
        />
      </header>
      <main>
        {state === "away" && (
          <Note tone="warning">
            The server does not answer; running trials go on without it. This page carries on once
            it is back: <code>kriger dashboard</code> starts it.
          </Note>
        )}
        {isLocked ? <SignIn /> : <Page key={study} study={study} />}
      </main>
      {showsHelp && <Help onClose={() => setShowsHelp(false)} />}
      <Toast />
    </>
  );
}
