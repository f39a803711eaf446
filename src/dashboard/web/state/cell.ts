import { useLayoutEffect, useState } from "preact/hooks";

/** A value that the whole page shares. */
export class Cell<T> {
  private value: T;
  private readonly listeners = new Set<(value: T) => void>();

  constructor(value: T) {
    this.value = value;
  }

  get(): T {
    return this.value;
  }

  set(value: T): void {
    if (Object.is(value, this.value)) return;
    this.value = value;
    for (const listener of [...this.listeners]) listener(value);
  }

  /** Returns the function that ends the subscription. */
  subscribe(listener: (value: T) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

export function useCell<T>(cell: Cell<T>): T {
  const [, setValue] = useState(cell.get());
  useLayoutEffect(() => {
    setValue(cell.get());
    return cell.subscribe(setValue);
  }, [cell]);
  return cell.get();
}
