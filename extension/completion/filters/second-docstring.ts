import { isBlank } from '../place';
import type { Filter } from './filter';

/** Drops a suggestion that documents a function once more, right below its docstring. */
export const secondDocstring: Filter = {
  reason: 'The suggestion only repeated the docstring above the cursor.',
  findsRepeats: true,
  findEnd(text, { lineBefore, linesAbove: [above = ''] }) {
    return isBlank(lineBefore) && /("""|''')\s*$/.test(above) && /^\s*("""|''')/.test(text) ? 0 : undefined;
  },
};
