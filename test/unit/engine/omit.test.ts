import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { renderWhatFits } from '../../../extension/engine/prompt/omit';

const context = 1000;
const limit = 750;

/** The estimate takes a token for `estimated` characters, though it is 4. */
async function fit(lengths: number[], estimated = 4) {
  const turns = lengths.map((length, index) => ({
    role: index % 2 ? 'assistant' : 'user',
    content: 'x'.repeat(length),
    images: [],
  }));
  const sizeFrom = (omitted: number) => Math.ceil(lengths.slice(omitted).reduce((sum, length) => sum + length / 4, 0));
  const render = vi.fn(async (omitted: number) => ({ omitted, tokens: Array(sizeFrom(omitted)) }));
  const messages = [{ role: 'system', content: '', images: [] }, ...turns];
  const prompt = await renderWhatFits(messages, {
    context,
    limit,
    countTokens: (text) => text.length / estimated,
    render,
  });
  return { ...prompt, sizeFrom, renderings: render.mock.calls.length };
}

it('leaves out whole turns, only if it must, and never the latest, however poor its estimate', async () => {
  const lengths = fc.array(fc.integer({ min: 1, max: 2000 }), { minLength: 1, maxLength: 40, size: 'max' });
  await fc.assert(
    fc.asyncProperty(lengths, fc.integer({ min: 1, max: 16 }), async (lengths, estimated) => {
      const { omitted, tokens, sizeFrom } = await fit(lengths, estimated);
      const latest = (lengths.length - 1) & ~1;
      expect([omitted % 2, omitted <= latest]).toEqual([0, true]);
      expect(tokens.length <= limit).toBe(sizeFrom(latest) <= limit);
      expect(omitted === 0).toBe(sizeFrom(0) <= limit || latest === 0);
    }),
  );
});

it('renders a conversation that fits once, and one of a million characters twice', async () => {
  expect(await fit(Array(21).fill(100))).toMatchObject({ omitted: 0, renderings: 1 });
  const { tokens, renderings } = await fit(Array(10_001).fill(100));
  expect(tokens.length).toBeGreaterThan(limit - context / 5);
  expect(renderings).toBe(2);
});
