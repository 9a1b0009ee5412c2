import { indentOf } from '../place';
import { linesOf, type Filter } from './filter';

/** Ends a suggestion with the block that the cursor is in, or has just opened. */
export const blockEnd: Filter = {
  reason: 'The suggestion lay outside the block at the cursor.',
  findEnd(text, context) {
    const { opensBlock } = context;
    const [first, ...rest] = linesOf(text, context);
    if (!first) return undefined;
    const ownIndent = indentOf(first.text).length;
    const outside = rest.find((line) => indentOf(line.text).length < ownIndent + Number(opensBlock));
    if (!outside) return undefined;

    if (!opensBlock || indentOf(outside.text).length < ownIndent) return outside.cut;
    if (!outside.isWhole) return undefined;
    return isCloser(outside.text) ? outside.end : outside.cut;
  },
};

const isCloser = (line: string): boolean => /^\s*([}\]][\s)\]};,]*|end|fi|done)$/.test(line);
