import { indentOf } from '../place';
import { linesOf, type Filter } from './filter';

/** Ends a suggestion where it opens a function or a loop again that the cursor is already in. */
export const enclosingHead: Filter = {
  reason: 'The suggestion only repeated the head of the block at the cursor.',
  findsRepeats: true,
  findEnd(text, context) {
    const lines = linesOf(text, context).filter(({ isWhole }) => isWhole);
    return lines.find((line) => headsOver(line.text, context.linesAbove).includes(line.text.trim()))?.cut;
  },
};

/** Each line above that is less deep than all between. `else:` and `try {` name nothing, and do nest. */
function headsOver(line: string, linesAbove: string[]): string[] {
  let depth = indentOf(line).length;
  const heads: string[] = [];
  for (const above of linesAbove) {
    if (indentOf(above).length >= depth) continue;
    depth = indentOf(above).length;
    heads.push(above.trim());
  }
  return heads.filter((head) => /\w[ (]+\w|\w\(/.test(head) && /(:|{|\bdo|\bthen)$/.test(head));
}
