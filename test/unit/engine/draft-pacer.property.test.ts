import fc from 'fast-check';
import { expect, it } from 'vitest';
import { DraftPacer } from '../../../extension/engine/scheduler/draft-pacer';

it('never allows more than the longest draft, and after any history returns to it for a drafter that is right', () => {
  const share = fc.constantFrom(0, 0, 0.3, 0.7, 1);
  const history = fc.array(fc.record({ used: share, right: share }), { size: 'large', maxLength: 200 });
  fc.assert(
    fc.property(fc.nat(64), history, (longest, steps) => {
      const pacer = new DraftPacer(longest);
      const longestPauseAndGrowth = Array(32 + 5).fill({ used: 1, right: 1 });
      const allowances = [...steps, ...longestPauseAndGrowth].map(({ used, right }) => {
        const { allowance } = pacer;
        const drafted = Math.ceil(used * allowance);
        pacer.record(drafted, Math.floor(right * drafted));
        return allowance;
      });
      expect(
        allowances.filter((allowance) => !Number.isInteger(allowance) || allowance < 0 || allowance > longest),
      ).toEqual([]);
      expect(pacer.allowance).toBe(longest);
    }),
  );
});
