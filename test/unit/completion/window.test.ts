import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { windowAround } from '../../../extension/completion/window';

const text = fc.string({ unit: fc.constantFrom('a', ' ', '\n', 'é', '漢', '😀'), maxLength: 400, size: 'max' });
const tokens = fc.integer({ min: 0, max: 300 });

describe('windowAround', () => {
  it('fits the budget and cuts no character, wherever the cursor is', () => {
    fc.assert(
      fc.property(text, fc.nat(), tokens, (document, position, budget) => {
        const { before, after } = windowAround(document, position % (document.length + 1), budget);
        expect(Buffer.byteLength(before + after)).toBeLessThanOrEqual(budget);
        expect(document).toContain(before + after);
        expect(`${before}|${after}`).not.toMatch(/\p{Surrogate}/u);
      }),
    );
  });

  it('is the same for CRLF and a byte-order mark', () => {
    const crlf = (part: string): string => part.replaceAll('\n', '\r\n');
    fc.assert(
      fc.property(text, text, tokens, (before, after, budget) => {
        expect(windowAround(`\uFEFF${crlf(before + after)}`, 1 + crlf(before).length, budget)).toEqual(
          windowAround(before + after, before.length, budget),
        );
      }),
    );
  });

  it('seldom moves its start while the user types', () => {
    const document = Array.from({ length: 2000 }, (_, line) => `const value${line} = ${line};\n`).join('');
    const starts = new Set<string>();
    for (let cursor = 30_000; cursor < 30_500; cursor++) {
      const { before } = windowAround(document, cursor, 4096);
      expect(before.length).toBeGreaterThan(2000);
      starts.add(before.slice(0, 20));
    }
    expect(starts.size).toBeLessThanOrEqual(2);
    for (const start of starts) expect(start).toMatch(/^const /);
  });

  it('keeps the text next to the cursor in one huge line', () => {
    const { before, after } = windowAround(`${'a'.repeat(500_000)}XY${'b'.repeat(500_000)}`, 500_001, 4096);
    expect([before.slice(-2), after.slice(0, 2)]).toEqual(['aX', 'Yb']);
  });
});
