import type { Filter } from './filter';

/** Ends a suggestion where it runs into the lines below the cursor. */
export const repeatedLines: Filter = {
  reason: 'The suggestion only repeated the lines below the cursor.',
  apply(text, { lineBefore, nextLine }) {
    const repeat = (lineBefore + text).split('\n').findIndex((line) => line.trimEnd() === nextLine?.trimEnd());
    return repeat < 0 ? text : text.split('\n').slice(0, repeat).join('\n');
  },
};
