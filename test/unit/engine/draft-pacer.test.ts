import { expect, it } from 'vitest';
import { DraftPacer } from '../../../extension/engine/scheduler/draft-pacer';

/** The drafts' lengths, step by step, from a drafter that always uses its allowance. */
function pace(pacer: DraftPacer, steps: number, accept: (drafted: number) => number): number[] {
  return Array.from({ length: steps }, () => {
    const drafted = pacer.allowance;
    pacer.record(drafted, accept(drafted));
    return drafted;
  });
}

it('lengthens drafts that are accepted, up to the longest', () => {
  expect(pace(new DraftPacer(15), 3, (drafted) => drafted)).toEqual([7, 15, 15]);
  expect(pace(new DraftPacer(2), 2, (drafted) => drafted)).toEqual([2, 2]);
});

it('shortens drafts that are mostly refused, without pausing', () => {
  expect(pace(new DraftPacer(15), 5, () => 1)).toEqual([7, 3, 3, 3, 3]);
});

it('seldom asks a drafter that keeps missing, and notices when it is right again', () => {
  const pacer = new DraftPacer(15);
  expect(pace(pacer, 200, () => 0).filter(Boolean).length).toBeLessThan(15);
  expect(pace(pacer, 36, (drafted) => drafted).at(-1)).toBe(15);
});
