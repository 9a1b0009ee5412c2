import { expect } from 'vitest';
import { normalisedSquaredError, type TestEngine } from './engine';

type Run = Awaited<ReturnType<TestEngine['generate']>>;

/** Logits closer than this may change places with the order of a sum. */
const nearTie = 0.01;

/** The same tokens from the same logits, to the end or to a near-tie, after which there is nothing to compare. */
export function expectSameGreedyRun(actual: Run, expected: Run) {
  const pick = (row: Float32Array) => row.indexOf(Math.max(...row));
  const parting = expected.logits.findIndex((row, index) => pick(row) !== pick(actual.logits[index]));
  if (parting < 0) {
    expect(actual).toMatchObject({ text: expected.text, generatedTokens: expected.generatedTokens });
  } else {
    const row = expected.logits[parting];
    expect(row[pick(row)] - row[pick(actual.logits[parting])]).toBeLessThan(nearTie);
  }
  expectSameLogits(actual.logits, expected.logits.slice(0, parting < 0 ? undefined : parting + 1));
}

/** Also without the last three, since a model's favourites have logits so large that they would hide an error. */
export function expectSameLogits(actual: Float32Array[], expected: Float32Array[]) {
  const others = (rows: Float32Array[]) => rows.map((row) => row.subarray(0, -3));
  expect(normalisedSquaredError(actual, expected)).toBeLessThan(1e-4);
  expect(normalisedSquaredError(others(actual), others(expected))).toBeLessThan(1e-4);
}
