import { endsDocstring, isBlank } from '../place';
import { linesOf, type Filter } from './filter';

/** Drops a suggestion that documents a function once more: right below its docstring, or in the same words. */
export const secondDocstring: Filter = {
  reason: 'The suggestion only repeated the docstring above the cursor.',
  findsRepeats: true,
  findEnd(text, context) {
    const { lineBefore, linesAbove } = context;
    const [first] = linesOf(text, context);
    if (!first || !isBlank(lineBefore) || !/^\s*("""|''')/.test(first.text)) return undefined;
    const isCopy = first.isWhole && /\w/.test(first.text) && linesAbove.some((line) => line.trimEnd() === first.text);
    return isCopy || endsDocstring(linesAbove[0] ?? '') ? 0 : undefined;
  },
};
