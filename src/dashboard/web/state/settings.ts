// What the browser remembers. It may refuse, as in a mail program's preview.

export function loadSetting(name: string): string | undefined {
  try {
    return localStorage.getItem(`kriger ${name}`) ?? undefined;
  } catch {
    return undefined;
  }
}

export function saveSetting(name: string, value: string): void {
  try {
    localStorage.setItem(`kriger ${name}`, value);
  } catch {
    // It then lasts as long as the page.
  }
}
