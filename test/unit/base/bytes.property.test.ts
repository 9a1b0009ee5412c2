import fc from 'fast-check';
import { expect, it } from 'vitest';
import { formatBytes, parseBytes } from '../../../extension/base/bytes';

/** Of every magnitude up to a PiB, and often next to where the unit or the number of digits changes. */
const sizes = fc
  .tuple(
    fc.oneof(fc.constantFrom(1, 100, 1024), fc.double({ min: 1, max: 1024, noNaN: true })),
    fc.nat(4),
    fc.integer({ min: -600, max: 600 }),
  )
  .map(([value, power, offset]) => Math.max(0, Math.round(value * 1024 ** power) + offset));

it('reads back a size that it has written, to within the last digit', () => {
  fc.assert(
    fc.property(sizes, (bytes) => {
      expect(Math.abs(parseBytes(formatBytes(bytes))! - bytes)).toBeLessThanOrEqual(bytes < 1024 ? 0 : 0.05 * bytes);
    }),
  );
});

it('writes a size in the largest unit that it fills, and the same again once it is read back', () => {
  fc.assert(
    fc.property(sizes, (bytes) => {
      const text = formatBytes(bytes);
      expect(text).toMatch(/^(\d+ B|[1-9]\d*(\.[1-9])? [KMGT]iB)$/);
      if (!text.endsWith('TiB')) expect(parseFloat(text)).toBeLessThan(1024);
      expect(formatBytes(parseBytes(text)!)).toBe(text);
    }),
    { numRuns: 500 },
  );
});

it('reads every spelling of a unit alike', () => {
  const spelling = fc.tuple(fc.constantFrom('', ' '), fc.constantFrom('', 'b', 'B', 'ib', 'iB'), fc.boolean());
  fc.assert(
    fc.property(fc.nat(4096), fc.nat(3), spelling, (quarters, index, [space, ending, isUpper]) => {
      const text = `${quarters / 4}${space}${(isUpper ? 'KMGT' : 'kmgt')[index]}${ending}`;
      expect(parseBytes(text)).toBe(quarters * 256 * 1024 ** index);
    }),
  );
});

it('reads any text as an exact number of bytes, or not at all', () => {
  const unit = fc.constantFrom(...'019.-e ,kTiB', '9'.repeat(20), '9'.repeat(400));
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 4 }), (text) => {
      const bytes = parseBytes(text) ?? 0;
      expect(Number.isSafeInteger(bytes) && bytes >= 0).toBe(true);
    }),
    { numRuns: 500 },
  );
});
