import type { Window } from './window';

/** What surrounds the cursor, as far as it decides the shape of a suggestion. */
export interface Place {
  /** The cursor's line, on each side of the cursor. */
  lineBefore: string;
  lineAfter: string;
  /** The first line below that is not blank. */
  nextLine: string | undefined;
  /** The cursor ends a line such as `if (ready) {` or `def main():`. */
  opensBlock: boolean;
  isMultiline: boolean;
}

export function placeOf({ before, after }: Window): Place {
  const lineBefore = before.slice(before.lastIndexOf('\n') + 1);
  const [lineAfter = '', ...below] = after.split('\n');
  const endsLine = isBlank(lineAfter);
  const opensBlock = endsLine && /([{[:]|=>)$/.test(lineBefore.trimEnd());
  return {
    lineBefore,
    lineAfter,
    nextLine: below.find((line) => !isBlank(line)),
    opensBlock,
    isMultiline: opensBlock || (endsLine && isBlank(lineBefore)),
  };
}

export const isBlank = (text: string): boolean => text.trim() === '';
