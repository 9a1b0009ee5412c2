import { indentOf, isBlank, isBlockOpener } from '../place';
import type { Filter } from './filter';

/** Drops a suggestion that closes a block at the depth of its body. The editor has mostly put that brace below. */
export const earlyCloser: Filter = {
  reason: 'The suggestion only closed the block at the cursor.',
  findEnd(text, { lineBefore, linesAbove: [above = ''] }) {
    const depth = (lineBefore + indentOf(text)).length;
    const isInBody = isBlank(lineBefore) && depth > 0 && (depth > indentOf(above).length || !isBlockOpener(above));
    return isInBody && depth >= indentOf(above).length && /^[ \t]*}/.test(text) ? 0 : undefined;
  },
};
