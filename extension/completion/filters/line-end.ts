import type { Filter } from './filter';

/** Ends a suggestion with its line, or where several lines are called for, with its paragraph. */
export const lineEnd: Filter = {
  reason: 'The model had nothing to add here.',
  findEnd: (text, { isMultiline }) =>
    (isMultiline ? /(?<=\S[ \t]*)\n[ \t]*\n|\n\s*\n\s*\n\s*\n/ : /\n/).exec(text)?.index,
};
