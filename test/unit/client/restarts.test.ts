import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { Restarts } from '../../../extension/client/restarts';
import { worded } from '../../support/worded';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

it('restarts at once, then ever later, then not until the stops are old', () => {
  const restarts = new Restarts({ backOffMs: 1000, maxStops: 5, memoryMs: 60_000 });
  const pauses = [1, 2, 3, 4].map(() => (restarts.noteStop(worded('It crashed.')), restarts.pauseMs()));
  expect(pauses).toEqual([0, 1000, 2000, 4000]);
  vi.advanceTimersByTime(3000);
  expect(restarts.pauseMs()).toBe(1000);

  restarts.noteStop(worded('It ran out of memory.'));
  expect(() => restarts.pauseMs()).toThrow(/5 times in a row.*It ran out of memory\./);
  vi.advanceTimersByTime(58_000);
  expect(restarts.pauseMs()).toBe(0);
});
