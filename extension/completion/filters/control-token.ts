import type { Filter } from './filter';

const spelt = /<[|｜][\w▁:]+[|｜]>|<\/?(fim[_-]\w+|file_sep|pad|EOT|end_of_turn)>/g;

/** Ends a suggestion where the model spells out a marker, unless the code around it is about such markers. */
export const controlToken: Filter = {
  reason: 'The model wrote only control tokens.',
  findEnd(text, { markers, lineBefore, linesAbove, linesBelow }) {
    const around = [lineBefore, ...linesAbove, ...linesBelow].join('\n');
    const found = [...[...text.matchAll(spelt)].map(([token]) => token), ...markers];
    const positions = found.flatMap((token) =>
      text.includes(token) && !around.includes(token) ? text.indexOf(token) : [],
    );
    return positions.length > 0 ? Math.min(...positions) : undefined;
  },
};
