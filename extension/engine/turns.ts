import { unlessAborted } from './job';

interface Waiter {
  isUrgent: boolean;
  start: () => void;
}

/** Runs tasks one at a time: urgent ones first, and otherwise in order of arrival. */
export class Turns {
  private readonly waiting = new Set<Waiter>();
  private isBusy = false;

  /** A task whose signal is aborted while it waits gives up its place at once. */
  async take<Result>(
    task: () => Result | Promise<Result>,
    { isUrgent = false, signal }: { isUrgent?: boolean; signal?: AbortSignal } = {},
  ): Promise<Result> {
    if (this.isBusy) await this.wait(isUrgent, signal);
    this.isBusy = true;
    try {
      return await task();
    } finally {
      // Deferred, so that an urgent caller can queue its next task before the choice is made.
      setImmediate(() => this.startNext());
    }
  }

  private async wait(isUrgent: boolean, signal: AbortSignal | undefined): Promise<void> {
    const waiter: Waiter = { isUrgent, start: () => undefined };
    const started = new Promise<void>((start) => (waiter.start = start));
    this.waiting.add(waiter);
    try {
      await (signal ? unlessAborted(started, signal) : started);
    } finally {
      this.waiting.delete(waiter);
    }
  }

  private startNext(): void {
    const waiters = [...this.waiting];
    const next = waiters.find(({ isUrgent }) => isUrgent) ?? waiters[0];
    if (next) next.start();
    else this.isBusy = false;
  }
}
