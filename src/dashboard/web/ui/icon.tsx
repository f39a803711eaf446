import type { JSX } from "preact";

const PATHS = {
  check: "M3 8.5l3.2 3.2L13 4.8",
  close: "M4 4l8 8M12 4l-8 8",
  columns: "M2.5 3h11v10h-11zM6.2 3v10M9.8 3v10",
  copy: "M5.5 5.5h8v8h-8zM10.5 5.5v-3h-8v8h3",
  down: "M8 3v10M4 9l4 4 4-4",
  download: "M8 2.5v8M4.8 7.5L8 10.7l3.2-3.2M3 13.5h10",
  help: "M8 14.2A6.2 6.2 0 108 1.8a6.2 6.2 0 000 12.4zM6.2 6.3a1.85 1.85 0 112.7 1.65c-.6.3-.9.7-.9 1.25M8 11.4v.1",
  left: "M10 3.5L5.5 8l4.5 4.5",
  link: "M6.5 9.5l3-3M7.3 4.5l1.2-1.2a3 3 0 014.2 4.2l-1.2 1.2M8.7 11.5l-1.2 1.2a3 3 0 01-4.2-4.2l1.2-1.2",
  moon: "M13.5 9.5a5.8 5.8 0 01-7-7 5.8 5.8 0 107 7z",
  play: "M5 3l8 5-8 5z",
  plus: "M8 3v10M3 8h10",
  right: "M6 3.5L10.5 8 6 12.5",
  search: "M7 11.5a4.5 4.5 0 100-9 4.5 4.5 0 000 9zM10.3 10.3l3.2 3.2",
  sliders: "M2.5 5h6M11.5 5h2M2.5 11h2M7.5 11h6M10 3.2v3.6M6 9.2v3.6",
  star: "M8 2l1.8 3.9 4.2.5-3.1 2.9.8 4.2L8 11.4l-3.7 2.1.8-4.2L2 6.4l4.2-.5z",
  stop: "M4 4h8v8H4z",
  sun: "M8 10.7a2.7 2.7 0 100-5.4 2.7 2.7 0 000 5.4zM8 1.5v1.2M8 13.3v1.2M1.5 8h1.2M13.3 8h1.2M3.4 3.4l.8.8M11.8 11.8l.8.8M3.4 12.6l.8-.8M11.8 4.2l.8-.8",
  up: "M8 13V3M4 7l4-4 4 4",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function Logo(): JSX.Element {
  return (
    <svg class="logo" viewBox="0 0 24 24" aria-hidden="true">
      <rect width="24" height="24" rx="6" />
      <path d="M4 9c3 0 4 8 8 8s5-10 8-10" />
      <circle cx="12" cy="17" r="2.4" />
    </svg>
  );
}
