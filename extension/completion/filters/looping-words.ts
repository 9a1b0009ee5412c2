import type { Filter } from './filter';

/** Longer than a ruler of dashes, or a row of equal values, is likely to be. */
const minLoopLength = 100;

/** Ends a suggestion after the first round of a loop within its first line, or before a later line that has one. */
export const loopingWords: Filter = {
  reason: 'The model only repeated itself.',
  findEnd(text) {
    for (const { 0: loop, 1: round = '', index } of text.matchAll(/(.{1,40}?)\1{3,}/gu)) {
      const isWords = /\p{Letter}/u.test(round) && !round.includes(',');
      if (loop.length < minLoopLength / (isWords ? 3 : 1)) continue;
      return text.slice(0, index).trimStart().includes('\n') ? text.lastIndexOf('\n', index) : index + round.length;
    }
    return undefined;
  },
};
