import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { windowAfter, windowBefore } from '../../../extension/completion/window';
import { countTokens, cursorIn, numberedLines } from './scene';

const text = fc.string({ unit: fc.constantFrom('a', ' ', '\n', 'é', '漢', '😀'), maxLength: 600, size: 'max' });
const tokens = fc.integer({ min: 8, max: 200 });

const around = async (marked: string, budget: number, previous = '') => ({
  before: await windowBefore(cursorIn(marked), { tokens: budget, unreadTokens: budget, previous }, countTokens),
  after: await windowAfter(cursorIn(marked), budget, countTokens),
});

describe('the window', () => {
  it('fits the budget, touches the cursor and cuts no character', async () => {
    await fc.assert(
      fc.asyncProperty(text, text, tokens, async (head, tail, budget) => {
        const { before, after } = await around(`${head}▮${tail}`, budget);
        expect(Math.max(...(await countTokens([before, after])))).toBeLessThanOrEqual(budget);
        expect([head.endsWith(before), tail.startsWith(after)]).toEqual([true, true]);
        expect([before === '', after === '']).toEqual([head === '', tail === '']);
        expect(`${before}|${after}`).not.toMatch(/\p{Surrogate}/u);
      }),
    );
  });

  it('is the same for CRLF and a byte-order mark', async () => {
    await fc.assert(
      fc.asyncProperty(text, text, tokens, async (head, tail, budget) => {
        const marked = `${head}▮${tail}`;
        expect(await around(`\uFEFF${marked.replaceAll('\n', '\r\n')}`, budget)).toEqual(await around(marked, budget));
      }),
    );
  });

  it('seldom moves its start as lines are added', async () => {
    const starts = new Set<string>();
    let previous = '';
    for (let lines = 1000; lines < 1040; lines++) {
      previous = (await around(`${numberedLines(lines)}▮`, 768, previous)).before;
      expect(previous.length).toBeGreaterThan(2000);
      starts.add(previous.slice(0, 20));
    }
    expect(starts.size).toBe(2);
    for (const start of starts) expect(start).toMatch(/^const /);
  });

  it('keeps the text next to the cursor in one huge line', async () => {
    const { before, after } = await around(`${'a'.repeat(500_000)}X▮Y${'b'.repeat(500_000)}`, 768);
    expect([before.slice(-2), after.slice(0, 2)]).toEqual(['aX', 'Yb']);
  });
});
