import type { ComponentChildren, JSX, Ref } from "preact";
import type { CallError } from "../api/errors";
import { formatEnum, sentence, splitCommand } from "../model/format";
import { Snippet } from "./controls";

interface CardProps {
  title: string;
  /** A line that says how to read it. */
  hint?: ComponentChildren;
  tools?: ComponentChildren;
  sectionRef?: Ref<HTMLElement>;
  children: ComponentChildren;
}

export function Card({ title, hint, tools, sectionRef, children }: CardProps): JSX.Element {
  return (
    <section class="card" aria-label={title} ref={sectionRef}>
      <header>
        <div>
          <h2>{title}</h2>
          {hint && <p class="hint">{hint}</p>}
        </div>
        {tools && <div class="tools">{tools}</div>}
      </header>
      {children}
    </section>
  );
}

/** In the place of what is not there. */
export function Empty({ children }: { children: ComponentChildren }): JSX.Element {
  return (
    <div class="empty">
      <p>{children}</p>
    </div>
  );
}

/** For data that has not come, or that the server has given a reason against. */
export function Missing({ error, reason }: { error?: CallError; reason?: string }): JSX.Element {
  const text = error?.message ?? reason;
  return text ? (
    <Empty>
      <Prose text={text} />
    </Empty>
  ) : (
    <div class="empty loading" role="status" aria-label="Loading" />
  );
}

/** Keeps a chart's place until it is drawn. */
export function Placeholder({ height }: { height: number }): JSX.Element {
  return <div style={{ height }} />;
}

/** A state of a study or a trial. */
export function Badge({ state }: { state: string }): JSX.Element {
  return <span class={`badge ${state.toLowerCase()}`}>{formatEnum(state.toUpperCase())}</span>;
}

/** A sentence of the server's, in which backquotes mark commands. */
export function Prose({ text }: { text: string }): JSX.Element {
  const [words, command] = splitCommand(text);
  return (
    <>
      {sentence(words)
        .split(/`([^`]+)`/)
        .map((part, i) => (i % 2 ? <code key={i}>{part}</code> : part))}
      {command && <Snippet text={command} what="this command" />}
    </>
  );
}

export function Note({
  tone = "",
  children,
}: {
  tone?: string;
  children: ComponentChildren;
}): JSX.Element {
  return <div class={`note ${tone}`}>{children}</div>;
}

export interface Fact {
  name: string;
  value: ComponentChildren;
  title?: string;
}

/** Named values: as tiles, or as a list. Those without a value are left out. */
export function Facts({
  facts,
  style,
}: {
  facts: readonly Fact[];
  style: "tiles" | "list";
}): JSX.Element {
  return (
    <dl class={style}>
      {facts
        .filter(({ value }) => value)
        .map(({ name, value, title }) => (
          <div key={name} title={title}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
