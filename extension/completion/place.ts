import { textAfter, textBefore, type Cursor } from './document';

/** What surrounds the cursor, as far as it decides the shape of a suggestion. */
export interface Place {
  /** The cursor's line, on each side of the cursor. */
  lineBefore: string;
  lineAfter: string;
  /** The lines that are not blank, the nearest first. */
  linesAbove: string[];
  linesBelow: string[];
  /** The cursor ends a line such as `if (ready) {` or `def main():`. */
  opensBlock: boolean;
  isMultiline: boolean;
}

const reach = 1024;

/** `lead` is text that is taken to be typed at the cursor already. */
export function placeOf(cursor: Cursor, lead = ''): Place {
  const [lineBefore = '', ...above] = (textBefore(cursor, reach) + lead).split('\n').reverse();
  const [lineAfter = '', ...below] = textAfter(cursor, reach).split('\n');
  const endsLine = isBlank(lineAfter);
  const opensBlock = endsLine && isBlockOpener(lineBefore);
  return {
    lineBefore,
    lineAfter,
    linesAbove: above.filter((line) => !isBlank(line)),
    linesBelow: below.filter((line) => !isBlank(line)),
    opensBlock,
    isMultiline: opensBlock || (endsLine && isBlank(lineBefore)),
  };
}

/** Only the cursor's line of its place. */
export function lineOf({ document, line, character }: Cursor): Pick<Place, 'lineBefore' | 'lineAfter'> {
  const text = document.line(line);
  return {
    lineBefore: text.slice(Math.max(0, character - reach), character),
    lineAfter: text.slice(character, character + reach),
  };
}

export const isInsideWord = ({ lineBefore, lineAfter }: Place): boolean =>
  /^\w\w$/.test(lineBefore.slice(-1) + lineAfter.slice(0, 1));

/**
 * Whoever has indented an empty line has chosen its depth, unless that is too little for the block that opens above.
 * At the margin, the cursor may only have been put there.
 */
export function isIndented({ lineBefore, lineAfter, linesAbove: [above = ''] }: Place): boolean {
  if (lineBefore === '' || !isBlank(lineBefore + lineAfter)) return false;
  return !isBlockOpener(above) || lineBefore.length > indentOf(above).length;
}

export const isBlockOpener = (line: string): boolean => /([{[]|[^:]:|=>|\bdo|\bthen)$/.test(line.trimEnd());
export const isOnlyClosers = (text: string): boolean => /^[\s)\]}"'`;,]{0,32}$/.test(text);
export const isBlank = (text: string): boolean => text.trim() === '';
export const indentOf = (line: string): string => line.slice(0, line.length - line.trimStart().length);
