import type { Disposable } from './disposable';

/** An event like the editor's own, for the classes that are tested without the editor. */
export class Emitter<Values extends unknown[] = []> {
  private readonly listeners = new Set<(...values: Values) => void>();

  listen(listener: (...values: Values) => void): Disposable {
    this.listeners.add(listener);
    return { dispose: () => this.listeners.delete(listener) };
  }

  emit(...values: Values): void {
    for (const listener of [...this.listeners]) listener(...values);
  }
}
