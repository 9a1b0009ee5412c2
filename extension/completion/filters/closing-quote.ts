import type { Filter } from './filter';

/** In `"▮"`, ends a suggestion where it would close the string a second time. */
export const closingQuote: Filter = {
  reason: 'The suggestion only closed a string that is already closed.',
  apply(text, { lineBefore, lineAfter }) {
    const quote = /^["'`]/.exec(lineAfter)?.[0];
    if (!quote || positionsOf(quote, lineBefore).length % 2 === 0) return text;
    return text.slice(0, positionsOf(quote, text)[0]);
  },
};

function positionsOf(quote: string, text: string): number[] {
  return [...text.matchAll(/\\.|["'`]/g)].filter(([match]) => match === quote).map(({ index }) => index);
}
