import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { firstThatFits, possibleOmissions } from '../../../extension/engine/chat/omit';

const conversation = (lengths: number[]) =>
  lengths.map((length, index) => ({ role: index % 2 ? 'assistant' : 'user', content: 'x'.repeat(length), images: [] }));
const countTokens = (text: string) => text.length / 4;

it('starts a conversation at a question, and never leaves out the latest', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(9000), { minLength: 1, maxLength: 60, size: 'max' }), (lengths) => {
      const messages = conversation(lengths);
      const omissions = possibleOmissions(
        [{ role: 'system', content: 'Be brief.', images: [] }, ...messages],
        256,
        countTokens,
      );
      expect(omissions.map((omitted) => messages[omitted].role)).not.toContain('assistant');
      expect(omissions.at(-1)).toBe(messages.findLastIndex(({ role }) => role === 'user'));
    }),
  );
});

it('reads no more of a conversation of a million characters than of a short one', () => {
  const messages = conversation(Array(10_001).fill(100));
  const count = vi.fn(countTokens);
  const render = vi.fn((omitted: number) => 25 * (messages.length - omitted));
  const tokens = firstThatFits(possibleOmissions(messages, 1000, count), render, (size) => size <= 750);
  expect(tokens).toBeGreaterThan(750 - 1000 / 5);
  expect(tokens).toBeLessThanOrEqual(750);
  expect(count.mock.calls.flat().join('').length).toBeLessThan(1000);
  expect(render.mock.results.reduce((sum, { value }) => sum + value, 0)).toBeLessThan(20 * 1000);
});
