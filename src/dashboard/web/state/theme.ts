import { Cell } from "./cell";
import { loadSetting, saveSetting } from "./settings";

export type Theme = "light" | "dark";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

function preferred(): Theme {
  const chosen = loadSetting("theme");
  if (chosen === "light" || chosen === "dark") return chosen;
  return systemIsDark.matches ? "dark" : "light";
}

export const theme = new Cell(preferred());

function apply(value: Theme): void {
  document.documentElement.dataset.theme = value;
  theme.set(value);
}

apply(theme.get());
systemIsDark.addEventListener("change", () => apply(preferred()));

export function toggleTheme(): void {
  const next = theme.get() === "dark" ? "light" : "dark";
  // Choosing the system's theme means following it again.
  saveSetting("theme", systemIsDark.matches === (next === "dark") ? "" : next);
  apply(next);
}
