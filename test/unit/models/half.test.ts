import { expect, it } from 'vitest';
import { fromHalves, toHalves } from '../../../extension/models/gguf/half';

const toHalf = (value: number) => toHalves(Float32Array.of(value))[0];

it.each([
  [0, 0x0000],
  [-0, 0x8000],
  [1, 0x3c00],
  [-2.5, 0xc100],
  [65504, 0x7bff],
  [2 ** -14, 0x0400],
  [2 ** -24, 0x0001],
  [-Infinity, 0xfc00],
  [NaN, 0x7e00],
])('%d is the half %i', (value, half) => {
  expect(toHalf(value)).toBe(half);
  expect(fromHalves(Uint16Array.of(half))[0]).toBe(value);
});

it('rounds to the nearer of any two neighbours, and a tie to the even one', () => {
  const lower = Uint16Array.from({ length: 0x7bff }, (_, half) => half);
  const upper = lower.map((half) => half + 1);
  const above = fromHalves(upper);
  const between = (share: number) => toHalves(fromHalves(lower).map((low, i) => low + share * (above[i]! - low)));
  expect(between(0)).toEqual(lower);
  expect(between(0.499)).toEqual(lower);
  expect(between(0.501)).toEqual(upper);
  expect(between(0.5)).toEqual(lower.map((half) => half + (half & 1)));
});

it('overflows to infinity and underflows to zero', () => {
  expect([65519, 65520, 1e30, 1e-30].map(toHalf)).toEqual([0x7bff, 0x7c00, 0x7c00, 0]);
});
