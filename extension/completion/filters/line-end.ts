import { balanceOf } from '../brackets';
import type { Filter } from './filter';

/** Ends a suggestion with its line, or where several lines are called for, with its paragraph. */
export const lineEnd: Filter = {
  reason: 'The model had nothing to add here.',
  findEnd(text, { isMultiline, lineBefore }) {
    if (!isMultiline) return /\n/.exec(text)?.index;
    const breaks = [...text.matchAll(/(?<=\S[ \t]*)\n[ \t]*\n|^\s*\n\s*\n\s*\n\s*\n/g)];
    return breaks.find(({ index }) => index === 0 || !leavesOpen(lineBefore + text.slice(0, index)))?.index;
  },
};

const leavesOpen = (text: string): boolean =>
  balanceOf(text).missing !== '' || text.split(/"""|'''|```/).length % 2 === 0;
