import { afterEach, expect, it, vi } from 'vitest';
import { TextBatcher } from '../../../extension/engine/output/text-batcher';

afterEach(() => vi.useRealTimers());

it('sends slow text at once, and fast text in batches', () => {
  vi.useFakeTimers();
  const sent: string[] = [];
  const batcher = new TextBatcher((text) => sent.push(text));
  const write = (letters: string, msApart: number) =>
    [...letters].forEach((letter) => {
      batcher.add(letter);
      vi.advanceTimersByTime(msApart);
    });

  write('ab', 50);
  expect(sent).toEqual(['a', 'b']);
  write('cdefghi', 3);
  expect(sent).toEqual(['a', 'b', 'c', 'defgh']);
  batcher.end();
  expect(sent.join('')).toBe('abcdefghi');
  expect(vi.getTimerCount()).toBe(0);
});
