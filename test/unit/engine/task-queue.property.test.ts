import { setImmediate as settle } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { TaskQueue } from '../../../extension/engine/scheduler/task-queue';

interface Task {
  needs: string[];
  isUrgent: boolean;
  state: 'waiting' | 'running' | 'done' | 'withdrawn';
  end(fails: boolean): void;
  abort(): void;
}

const arrival = fc.record({
  kind: fc.constant('arrive' as const),
  needs: fc.subarray(['A', 'B', 'C'], { minLength: 1 }),
  isUrgent: fc.boolean(),
});
const ending = fc.record({ kind: fc.constantFrom('finish', 'fail', 'abort'), which: fc.nat(7) });
const events = fc.array(fc.record({ event: fc.oneof(arrival, ending), settles: fc.boolean() }), {
  size: 'medium',
  maxLength: 40,
});

const compete = (one: Task, other: Task) => one !== other && one.needs.some((need) => other.needs.includes(need));

/** Tasks in order of arrival, which run until the test ends them. */
class Queue {
  readonly tasks: Task[] = [];
  readonly violations: string[] = [];
  private readonly queue = new TaskQueue();

  arrive(needs: string[], isUrgent: boolean) {
    const controller = new AbortController();
    const task: Task = { needs, isUrgent, state: 'waiting', end: () => undefined, abort: () => controller.abort() };
    const run = () =>
      new Promise<void>((resolve, reject) => {
        if (this.in('running').some((other) => compete(task, other))) this.violations.push('A device is shared.');
        task.state = 'running';
        task.end = (fails) => {
          task.state = 'done';
          return fails ? reject(new Error('It failed.')) : resolve();
        };
      });
    this.tasks.push(task);
    this.queue.run(run, { needs, isUrgent, signal: controller.signal }).catch(() => {
      if (task.state === 'waiting') task.state = 'withdrawn';
    });
  }

  in(state: Task['state']) {
    return this.tasks.filter((task) => task.state === state);
  }

  /** Those that must start before `task`, if they wait when it could. */
  aheadOf(task: Task) {
    const isEarlier = (other: Task) => this.tasks.indexOf(other) < this.tasks.indexOf(task);
    return this.tasks.filter(
      (other) => compete(task, other) && (other.isUrgent === task.isUrgent ? isEarlier(other) : other.isUrgent),
    );
  }
}

/** Two rounds of the event loop: a task's end is noticed in the first, and its turn given on in the second. */
const quiesce = () => settle().then(() => settle());

function forAnySchedule(check: (queue: Queue) => void, { alwaysSettles = false } = {}) {
  return fc.assert(
    fc.asyncProperty(events, async (schedule) => {
      const queue = new Queue();
      const step = async (act: () => void, settles = true) => {
        act();
        if (!settles) return;
        await quiesce();
        check(queue);
      };
      for (const { event, settles } of schedule) {
        await step(() => {
          if (event.kind === 'arrive') return queue.arrive(event.needs, event.isUrgent);
          const candidates = [...queue.in('running'), ...(event.kind === 'abort' ? queue.in('waiting') : [])];
          const task = candidates.at(event.which % candidates.length);
          return event.kind === 'abort' ? task?.abort() : task?.end(event.kind === 'fail');
        }, settles || alwaysSettles);
      }
      await quiesce();
      while (queue.in('running').length > 0) await step(() => queue.in('running')[0].end(false));
      expect(queue.in('waiting')).toEqual([]);
    }),
  );
}

describe('in any order of arrivals, ends, failures and cancellations, every task gets its order, and', () => {
  it('no two that need one device run at once', () => forAnySchedule((queue) => expect(queue.violations).toEqual([])));

  it('none overtakes an urgent one, or an earlier one of its own kind', () => {
    const started = new WeakSet<Task>();
    return forAnySchedule(
      (queue) => {
        for (const task of queue.in('running').filter((task) => !started.has(task))) {
          started.add(task);
          expect(queue.aheadOf(task).filter(({ state }) => state === 'waiting')).toEqual([]);
        }
      },
      { alwaysSettles: true },
    );
  });

  it('none waits without a reason', () =>
    forAnySchedule((queue) => {
      for (const task of queue.in('waiting')) {
        const isBusy = queue.in('running').some((other) => compete(task, other));
        expect(isBusy || queue.aheadOf(task).some(({ state }) => state === 'waiting')).toBe(true);
      }
    }));
});

it('shares one device evenly among callers that never rest', () =>
  fc.assert(
    fc.asyncProperty(fc.integer({ min: 2, max: 5 }), fc.boolean(), async (callers, isUrgent) => {
      const queue = new TaskQueue();
      const order: number[] = [];
      const call = async (caller: number) => {
        for (let step = 0; step < 4; step++) await queue.run(() => order.push(caller), { isUrgent });
      };
      await Promise.all(Array.from({ length: callers }, (_, caller) => call(caller)));
      expect(order).toEqual(order.map((_, index) => index % callers));
    }),
    { numRuns: 10 },
  ));
