// Fits a suggestion to the text that follows the cursor on its line.

import { isBlank, isOnlyClosers, type Place } from './place';

export interface Fit {
  /** What to insert at the cursor. */
  text: string;
  /** A better edit, for those who can make it: this, instead of all that follows the cursor on its line. */
  restOfLine?: string;
}

/** Strings are matched too, so that the brackets inside them are passed over. */
const stringOrBracket = /(["'`])(?:\\.|(?!\1)[^\\\n])*\1|[()[\]{}]/g;

/** In `log(▮)`, `"a");` gives `log("a");` and `f(x)` gives `log(f(x))`. */
export function fitToLine(text: string, place: Pick<Place, 'lineBefore' | 'lineAfter'>): Fit {
  const after = place.lineAfter.trim();
  if (after === '') return { text };

  const [line = ''] = text.split('\n');
  const quote = openQuote(place);
  const [theirs] = closersIn(after, quote);
  const closers = closersIn(line, quote);
  const repeat = closers.find(({ closer }) => closer === theirs?.closer);
  const insertion = withoutOverlap(line.slice(0, repeat?.index), place.lineAfter.trimEnd());

  // What ends a statement counts as closing it.
  const closed = closers.map(({ closer }) => closer).join('') + (/[;,]$/.exec(line)?.[0] ?? '');
  const replaces =
    repeat &&
    isOnlyClosers(after) &&
    closed.startsWith(after.replace(/\s/g, '')) &&
    keepsAll(line, place.lineAfter.trimEnd());
  return replaces && text !== insertion + after ? { text: insertion, restOfLine: text } : { text: insertion };
}

export const isEmpty = ({ text, restOfLine = '' }: Fit): boolean => isBlank(text + restOfLine);

/** An editor can show a replacement as ghost text only if it adds characters and removes none. */
function keepsAll(text: string, replaced: string): boolean {
  let position = 0;
  return replaced.split('').every((character) => (position = text.indexOf(character, position) + 1) > 0);
}

/** The quote of the string that the cursor is in, if the line closes it. */
function openQuote({ lineBefore, lineAfter }: Pick<Place, 'lineBefore' | 'lineAfter'>): string | undefined {
  const quote = /["'`]/.exec(lineBefore.replace(stringOrBracket, ''))?.[0];
  return quote && positionOf(quote, lineAfter) !== undefined ? quote : undefined;
}

/** What the text closes without having opened it. */
function closersIn(text: string, quote: string | undefined): { closer: string; index: number }[] {
  const stringEnd = quote ? positionOf(quote, text) : -1;
  if (stringEnd === undefined) return [];
  const closers = quote ? [{ closer: quote, index: stringEnd }] : [];
  let depth = 0;
  for (const { 0: match, index } of text.slice(stringEnd + 1).matchAll(stringOrBracket)) {
    if ('([{'.includes(match)) depth++;
    else if (!')]}'.includes(match)) continue;
    else if (depth > 0) depth--;
    else closers.push({ closer: match, index: stringEnd + 1 + index });
  }
  return closers;
}

const positionOf = (quote: string, text: string): number | undefined =>
  [...text.matchAll(/\\.|["'`]/g)].find(([match]) => match === quote)?.index;

/** Drops an ending with which the rest of the line begins: all of that, or else whole words of it. */
function withoutOverlap(text: string, after: string): string {
  // A closer that is still in the suggestion has its own opener, as with `f(x)` in `log(▮)`.
  if (/^\s*[)\]}"'`]/.test(after)) return text;
  for (let length = Math.min(text.length, after.length); length > 0; length--) {
    const overlap = after.slice(0, length);
    const isWhole = length === after.length || !/^\w\w$/.test(after.slice(length - 1, length + 1));
    if (isWhole && text.endsWith(overlap)) return text.slice(0, -length);
  }
  return text;
}
