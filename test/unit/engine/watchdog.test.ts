import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { stallTimeoutMs, unlessStalled } from '../../../extension/engine/scheduler/watchdog';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

it('waits for as long as there is progress, and then names the devices', async () => {
  let progress = 0;
  const onStall = vi.fn();
  unlessStalled(new Promise(() => {}), ['CUDA0', 'CUDA1'], () => progress).catch(onStall);
  for (; progress < 5; progress++) await vi.advanceTimersByTimeAsync(stallTimeoutMs / 2);
  expect(onStall).not.toHaveBeenCalled();

  await vi.advanceTimersByTimeAsync(2 * stallTimeoutMs);
  const message = 'The engine stopped because CUDA0 or CUDA1 stopped answering.';
  expect(onStall).toHaveBeenCalledExactlyOnceWith(expect.objectContaining({ name: 'EngineStoppedError', message }));
  expect(vi.getTimerCount()).toBe(0);
});
