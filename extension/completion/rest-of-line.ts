// Fits a suggestion to the text that follows the cursor on its line.

import { balanceOf, openQuoteIn, positionOfQuote, type Closer } from './brackets';
import { isBlank, isOnlyClosers, type Place } from './place';

export interface Fit {
  /** What to insert at the cursor. */
  text: string;
  /** A better edit, for those who can make it: this, instead of all that follows the cursor on its line. */
  restOfLine?: string;
}

type Line = Pick<Place, 'lineBefore' | 'lineAfter'>;

/** In `log(▮)`, `"a");` gives `log("a");` and `f(x)` gives `log(f(x))`. */
export function fitToLine(text: string, line: Line): Fit {
  const after = line.lineAfter.trimEnd();
  if (after === '') return { text };

  const [theirs] = closersIn(after, line);
  const closers = closersIn(text, line);
  const repeat = closers.find(({ closer }) => closer === theirs?.closer);
  if (!repeat) return { text: closed(withoutOverlap(text.split('\n')[0] ?? '', after), line) };

  const own = text.slice(0, repeat.index);
  const insertion = withoutOverlap(/^\s/.test(after) ? own.replace(/ +$/, '') : own, after);
  const written = closers.slice(closers.indexOf(repeat)).map(({ closer }) => closer);
  const closesAll = [...written, text.endsWith(',') ? ',' : ''].join('').startsWith(after.replace(/\s/g, ''));
  const replaces = isOnlyClosers(after) && closesAll && keepsAll(text, after) && text !== insertion + after;
  return replaces ? { text: insertion, restOfLine: text } : { text: insertion };
}

/**
 * The edit that leaves just `rest` after the cursor. The editor may have added closers since `rest` was settled, and
 * the user may have typed over some.
 */
export function editToward(rest: string, line: Line): Fit {
  const after = line.lineAfter.trimEnd();
  if (rest.endsWith(after)) return { text: rest.slice(0, rest.length - after.length) };
  const { text } = fitToLine(rest, line);
  return isOnlyClosers(after) && keepsAll(rest, after) ? { text, restOfLine: rest } : { text };
}

export const isEmpty = ({ text, restOfLine = '' }: Fit): boolean => isBlank(text + restOfLine);

/** What a text at the cursor closes without having opened it. */
function closersIn(text: string, { lineBefore, lineAfter }: Line): Closer[] {
  const quote = openQuoteIn(lineBefore);
  if (!quote || positionOfQuote(quote, lineAfter) === undefined) return balanceOf(text).closes;
  const end = positionOfQuote(quote, text);
  // Brackets in a string count only where it holds code, as in `f"{▮}"`.
  const inside = /^[)\]}]/.test(lineAfter) ? balanceOf(text.slice(0, end)).closes : [];
  return end === undefined ? inside : [...inside, { closer: quote, index: end }, ...balanceOf(text, end + 1).closes];
}

/** The first line of a longer text leaves brackets open, and the closers after the cursor have openers of their own. */
function closed(text: string, { lineBefore, lineAfter }: Line): string {
  const hasSpareCloser = balanceOf(lineBefore + lineAfter).closes.some(({ closer }) => closer !== ';');
  return hasSpareCloser || !isOnlyClosers(lineAfter) || openQuoteIn(lineBefore) ? text : text + balanceOf(text).missing;
}

/** An editor can show a replacement as ghost text only if it adds characters and removes none. */
function keepsAll(text: string, replaced: string): boolean {
  let position = 0;
  return replaced.split('').every((character) => (position = text.indexOf(character, position) + 1) > 0);
}

/** Drops an ending with which the rest of the line begins: all of that, or else whole words of it. */
function withoutOverlap(text: string, after: string): string {
  // A closer that is still in the suggestion has its own opener, as with `f(x)` in `log(▮)`.
  const closesOwnAngles = text.includes('<') && text.split('<').length === text.split('>').length;
  if (/^\s*[)\]}"'`]/.test(after) || (after.startsWith('>') && closesOwnAngles)) return text;
  for (let length = Math.min(text.length, after.length); length > 0; length--) {
    const overlap = after.slice(0, length);
    const isWhole = length === after.length || !/^\w\w$/.test(after.slice(length - 1, length + 1));
    if (isWhole && text.endsWith(overlap)) return text.slice(0, -length);
  }
  return text;
}
