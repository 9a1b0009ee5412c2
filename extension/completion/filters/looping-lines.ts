import { linesOf, type Filter } from './filter';

const maxPeriod = 4;

/** Ends a suggestion where it writes the lines just above it again, be they its own or the file's. */
export const loopingLines: Filter = {
  reason: 'The suggestion only repeated the lines above the cursor.',
  findsRepeats: true,
  findEnd(text, context) {
    const own = linesOf(text, context).filter(({ isWhole }) => isWhole);
    const above = context.linesAbove.slice(0, maxPeriod).map((line) => line.trimEnd());
    const lines = [...above.reverse(), ...own.map((line) => line.text)];
    const repeatsAt = (start: number, period: number): boolean => {
      const run = lines.slice(start, start + period);
      // Lines without words, such as rows of zeros or of closers, do repeat.
      const hasWords = /\p{Letter}/u.test(run.join(''));
      return hasWords && run.length === period && run.every((line, index) => line === lines[start - period + index]);
    };
    const periods = Array.from({ length: maxPeriod }, (_, index) => index + 1);
    return own.find((_, index) => periods.some((period) => repeatsAt(above.length + index, period)))?.cut;
  },
};
