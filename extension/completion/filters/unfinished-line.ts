import type { Filter } from './filter';

/** Drops a last line that the token limit cut off, if whole lines come before it. */
export const unfinishedLine: Filter = {
  reason: 'The model did not finish a line within its token limit.',
  apply(text, { isCutShort }) {
    const lastBreak = text.lastIndexOf('\n');
    return isCutShort && lastBreak > 0 ? text.slice(0, lastBreak) : text;
  },
};
