import { linesOf, type Filter } from './filter';

/** A single line such as `break;` may well come twice, so it takes this many, or the suggestion's end. */
const evidence = 2;

/** Ends a suggestion where it runs into the lines below the cursor. */
export const repeatedLines: Filter = {
  reason: 'The suggestion only repeated the lines below the cursor.',
  findsRepeats: true,
  findEnd(text, context) {
    const below = context.linesBelow.slice(0, evidence).map((line) => line.trimEnd());
    const lines = linesOf(text, context).filter(({ isWhole }) => isWhole);
    const repeat = lines.find((_, start) => {
      const run = lines.slice(start, start + below.length);
      const isEnough = run.length === below.length || context.state !== 'writing';
      return below.length > 0 && isEnough && run.every((line, index) => line.text === below[index]);
    });
    return repeat?.cut;
  },
};
