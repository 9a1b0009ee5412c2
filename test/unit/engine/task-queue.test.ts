import { describe, expect, it } from 'vitest';
import { TaskQueue } from '../../../extension/engine/scheduler/task-queue';

describe('queue', () => {
  it('let an urgent caller run all its tasks between two of another', async () => {
    const queue = new TaskQueue();
    const order: string[] = [];
    const caller = async (name: string, isUrgent: boolean) => {
      for (const step of [1, 2, 3]) await queue.run(() => order.push(`${name}${step}`), { isUrgent });
    };
    await Promise.all([caller('chat', false), caller('code', true)]);
    expect(order.join(' ')).toBe('chat1 code1 code2 code3 chat2 chat3');
  });

  it('run side by side if they need different devices, and hold what an earlier task waits for', async () => {
    const queue = new TaskQueue();
    const order: string[] = [];
    const task = (name: string, ...needs: string[]) =>
      queue.needing(needs).run(async () => {
        order.push(name);
        await Promise.resolve();
        order.push(`/${name}`);
      });
    await Promise.all([task('a', 'A'), task('c', 'C'), task('ab', 'A', 'B'), task('b', 'B')]);
    expect(order.join(' ')).toBe('a c /a /c ab /ab b /b');
  });

  it('go on after a task that fails or gives up its place', async () => {
    const queue = new TaskQueue();
    const controller = new AbortController();
    const results = Promise.allSettled([
      queue.run(() => Promise.reject(new Error('failed'))),
      queue.run(() => 'never', { signal: controller.signal }),
      queue.run(() => 'ran'),
    ]);
    controller.abort();
    expect(await results).toMatchObject([{ status: 'rejected' }, { status: 'rejected' }, { value: 'ran' }]);
  });
});
