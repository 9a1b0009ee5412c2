import { unlessAborted } from '../../base/abort';

interface TaskOptions {
  isUrgent?: boolean;
  signal?: AbortSignal;
  /** Tasks that have none of these in common run at the same time. By default, all tasks need the same one. */
  needs?: string[];
}

interface Waiter {
  isUrgent: boolean;
  needs: string[];
  start: () => void;
}

/** Runs tasks one at a time per resource: urgent ones first, and otherwise in order of arrival. */
export class TaskQueue {
  private readonly waiting = new Set<Waiter>();
  private readonly taken = new Set<string>();

  /** A task whose signal is aborted while it waits gives up its place at once. */
  async run<Result>(
    task: () => Result | Promise<Result>,
    { isUrgent = false, signal, needs = [''] }: TaskOptions = {},
  ): Promise<Result> {
    const waiter: Waiter = { isUrgent, needs, start: () => undefined };
    const started = new Promise<void>((start) => (waiter.start = start));
    this.waiting.add(waiter);
    this.startNext();
    try {
      if (this.waiting.has(waiter)) await unlessAborted(started, signal);
      return await task();
    } finally {
      const hasStarted = !this.waiting.delete(waiter);
      // Deferred, so that an urgent caller can queue its next task before the choice is made.
      setImmediate(() => {
        if (hasStarted) needs.forEach((need) => this.taken.delete(need));
        this.startNext();
      });
    }
  }

  /** The same queue, for tasks that all have these needs. */
  needing(needs: string[]): Pick<TaskQueue, 'run'> {
    return { run: (task, options) => this.run(task, { ...options, needs }) };
  }

  private startNext(): void {
    // What an earlier task waits for is held for it, or a task with several needs might never get them all.
    const held = new Set(this.taken);
    for (const waiter of [...this.waiting].sort((a, b) => Number(b.isUrgent) - Number(a.isUrgent))) {
      const isBlocked = waiter.needs.some((need) => held.has(need));
      waiter.needs.forEach((need) => held.add(need));
      if (isBlocked) continue;
      waiter.needs.forEach((need) => this.taken.add(need));
      this.waiting.delete(waiter);
      waiter.start();
    }
  }
}
