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
 * How sure it is that the text of an empty line belongs at the cursor's depth. Undefined where the model may indent
 * further: at the margin, and under an opener that is as deep as the cursor.
 */
export function depthAt({ lineBefore, lineAfter, linesAbove: [above = ''] }: Place): 'certain' | 'likely' | undefined {
  if (lineBefore === '' || !isBlank(lineBefore + lineAfter)) return undefined;
  const step = lineBefore.length - indentOf(above).length;
  if (isBlockOpener(above)) return step > 0 ? 'certain' : undefined;
  // A body follows its docstring.
  if (step === 0 && endsDocstring(above)) return 'certain';
  // Enter keeps the depth, or takes one level off after a jump, also where the next line belongs further out.
  return step < 0 && !/^\s*(return|break|continue|pass|raise)\b/.test(above) ? 'certain' : 'likely';
}

export const isBlockOpener = (line: string): boolean => /([{[]|[^:]:|=>|\bdo|\bthen)$/.test(line.trimEnd());
export const endsDocstring = (line: string): boolean => /("""|''')\s*$/.test(line);
export const isOnlyClosers = (text: string): boolean => /^[\s)\]}"'`;,]{0,32}$/.test(text);
export const isBlank = (text: string): boolean => text.trim() === '';
export const indentOf = (line: string): string => line.slice(0, line.length - line.trimStart().length);
