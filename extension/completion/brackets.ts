export interface Closer {
  closer: string;
  index: number;
}

export interface Balance {
  /** The brackets that the text closes without having opened them, and the statements that it ends outside its own. */
  closes: Closer[];
  /** What would close the brackets that it leaves open. */
  missing: string;
}

/** Strings are matched too, so that the brackets inside them are passed over. */
const stringOrBracket = /(["'`])(?:\\.|(?!\1)[^\\\n])*\1|[()[\]{};]/g;
const closerOf: Record<string, string> = { '(': ')', '[': ']', '{': '}' };

export function balanceOf(text: string, start = 0): Balance {
  const closes: Closer[] = [];
  let missing = '';
  for (const { 0: match, index } of text.slice(start).matchAll(stringOrBracket)) {
    if (match.length > 1) continue;
    const closer = closerOf[match];
    if (closer) missing = closer + missing;
    else if (missing === '') closes.push({ closer: match, index: start + index });
    else if (match !== ';') missing = missing.slice(1);
  }
  return { closes, missing };
}

/** The quote of a string that the text leaves open. */
export const openQuoteIn = (text: string): string | undefined => /["'`]/.exec(text.replace(stringOrBracket, ''))?.[0];

export const positionOfQuote = (quote: string, text: string): number | undefined =>
  [...text.matchAll(/\\.|["'`]/g)].find(([match]) => match === quote)?.index;
