import type { Filter } from './filter';

/** Strings are matched too, so that the brackets inside them are passed over. */
const stringOrBracket = /(["'`])(?:\\.|(?!\1)[^\\\n])*\1|[()[\]{}]/g;

/** In `log(▮)`, ends a suggestion where it would close the bracket a second time. */
export const closingBracket: Filter = {
  reason: 'The suggestion only closed a bracket that is already closed.',
  apply(text, { lineAfter }) {
    const [closedAfter] = unopenedBrackets(lineAfter);
    const repeat = [...unopenedBrackets(text)].find(({ bracket }) => bracket === closedAfter?.bracket);
    return text.slice(0, repeat?.index);
  },
};

function* unopenedBrackets(text: string): Generator<{ bracket: string; index: number }> {
  let depth = 0;
  for (const { 0: match, index } of text.matchAll(stringOrBracket)) {
    if ('([{'.includes(match)) depth++;
    else if (!')]}'.includes(match)) continue;
    else if (depth > 0) depth--;
    else yield { bracket: match, index };
  }
}
