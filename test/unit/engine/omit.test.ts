import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { renderWhatFits } from '../../../extension/engine/chat/omit';

const context = 1000;
const limit = 750;

/** The estimate takes a token for `estimated` characters, though it is 4. */
function fit(lengths: number[], estimated = 4) {
  const turns = lengths.map((length, index) => ({
    role: index % 2 ? 'assistant' : 'user',
    content: 'x'.repeat(length),
    images: [],
  }));
  const sizeFrom = (omitted: number) => Math.ceil(lengths.slice(omitted).reduce((sum, length) => sum + length / 4, 0));
  const render = vi.fn((omitted: number) => ({ omitted, tokens: Array(sizeFrom(omitted)) }));
  const messages = [{ role: 'system', content: '', images: [] }, ...turns];
  const prompt = renderWhatFits(messages, { context, limit, countTokens: (text) => text.length / estimated, render });
  return { ...prompt, sizeFrom, renderings: render.mock.calls.length };
}

it('leaves out whole turns, only if it must, and never the latest, however poor its estimate', () => {
  const lengths = fc.array(fc.integer({ min: 1, max: 2000 }), { minLength: 1, maxLength: 40, size: 'max' });
  fc.assert(
    fc.property(lengths, fc.integer({ min: 1, max: 16 }), (lengths, estimated) => {
      const { omitted, tokens, sizeFrom } = fit(lengths, estimated);
      const latest = (lengths.length - 1) & ~1;
      expect([omitted % 2, omitted <= latest]).toEqual([0, true]);
      expect(tokens.length <= limit).toBe(sizeFrom(latest) <= limit);
      expect(omitted === 0).toBe(sizeFrom(0) <= limit || latest === 0);
    }),
  );
});

it('renders a conversation that fits once, and one of a million characters twice', () => {
  expect(fit(Array(21).fill(100))).toMatchObject({ omitted: 0, renderings: 1 });
  const { tokens, renderings } = fit(Array(10_001).fill(100));
  expect(tokens.length).toBeGreaterThan(limit - context / 5);
  expect(renderings).toBe(2);
});
