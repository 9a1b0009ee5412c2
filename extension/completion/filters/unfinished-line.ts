import type { Filter } from './filter';

/** Drops a last line that was cut off, if whole lines come before it. */
export const unfinishedLine: Filter = {
  reason: 'The model did not finish a line in time.',
  findEnd(text, { state }) {
    return state === 'cut' && text.trimStart().includes('\n') ? text.lastIndexOf('\n') : undefined;
  },
};
