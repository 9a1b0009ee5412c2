import { describe, expect, it } from 'vitest';
import { Turns } from '../../../extension/engine/scheduler/task-queue';

describe('turns', () => {
  it('let an urgent caller run all its tasks between two of another', async () => {
    const turns = new Turns();
    const order: string[] = [];
    const caller = async (name: string, isUrgent: boolean) => {
      for (const step of [1, 2, 3]) await turns.take(() => order.push(`${name}${step}`), { isUrgent });
    };
    await Promise.all([caller('chat', false), caller('code', true)]);
    expect(order.join(' ')).toBe('chat1 code1 code2 code3 chat2 chat3');
  });

  it('run side by side if they need different devices, and hold what an earlier task waits for', async () => {
    const turns = new Turns();
    const order: string[] = [];
    const task = (name: string, ...needs: string[]) =>
      turns.needing(needs).take(async () => {
        order.push(name);
        await Promise.resolve();
        order.push(`/${name}`);
      });
    await Promise.all([task('a', 'A'), task('c', 'C'), task('ab', 'A', 'B'), task('b', 'B')]);
    expect(order.join(' ')).toBe('a c /a /c ab /ab b /b');
  });

  it('go on after a task that fails or gives up its place', async () => {
    const turns = new Turns();
    const controller = new AbortController();
    const results = Promise.allSettled([
      turns.take(() => Promise.reject(new Error('failed'))),
      turns.take(() => 'never', { signal: controller.signal }),
      turns.take(() => 'ran'),
    ]);
    controller.abort();
    expect(await results).toMatchObject([{ status: 'rejected' }, { status: 'rejected' }, { value: 'ran' }]);
  });
});
