import { isBlank } from '../place';
import type { Filter } from './filter';

/** Ends a suggestion with the block that the cursor is in, or has just opened. */
export const blockEnd: Filter = {
  reason: 'The suggestion lay outside the block at the cursor.',
  apply(text, { lineBefore, opensBlock }) {
    const [first = '', ...rest] = text.split('\n');
    const cursorIndent = indentOf(lineBefore + first);
    const blockIndent = opensBlock ? cursorIndent + 1 : cursorIndent;
    const end = rest.findIndex((line) => !isBlank(line) && indentOf(line) < blockIndent);
    if (end < 0) return text;
    const closesBlock = opensBlock && /^\s*[}\]][\s)\]};,]*$/.test(rest[end] ?? '');
    return [first, ...rest.slice(0, closesBlock ? end + 1 : end)].join('\n');
  },
};

const indentOf = (line: string): number => line.length - line.trimStart().length;
