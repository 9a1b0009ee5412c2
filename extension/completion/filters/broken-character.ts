import type { Filter } from './filter';

/** Ends a suggestion at bytes that make no character, or none that belongs in a source file. */
export const brokenCharacter: Filter = {
  reason: 'The model wrote bytes that are not text.',
  findEnd: (text) => /\uFFFD|(?![\t\n])\p{Control}/u.exec(text)?.index,
};
