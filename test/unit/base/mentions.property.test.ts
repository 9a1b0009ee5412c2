import fc from 'fast-check';
import { expect, it } from 'vitest';
import { findMentions, mentionOf, unfinishedMention } from '../../../extension/base/mentions';

const textOf = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), minLength: 1, maxLength: 6 });

/** Double quotes and backticks, which a mention has no way to escape, are left out. */
const paths = textOf(...'as/.,!?()@ é', "'", "'s", '語');

it('finds the paths that it has spelled, whatever punctuation is around them', () => {
  const mention = fc.tuple(fc.constantFrom('', '(', 'see '), paths, fc.constantFrom('', '.', '?', "'s", '),', "'s."));
  fc.assert(
    fc.property(fc.array(mention, { maxLength: 4 }), fc.constantFrom(' ', '\n'), (mentions, gap) => {
      const question = mentions.map(([before, path, after]) => before + mentionOf(path) + after).join(gap);
      expect(findMentions(question)).toEqual([...new Set(mentions.map(([, path]) => path))]);
    }),
    { numRuns: 500 },
  );
});

it('finds none in code, and still those after it', () => {
  fc.assert(
    fc.property(paths, paths, fc.constantFrom('`', '``', '\n```\n'), (inside, after, marks) => {
      expect(findMentions(`${marks}x ${mentionOf(inside)} x${marks} ${mentionOf(after)}`)).toEqual([after]);
    }),
  );
});

it('knows what has been typed of a mention, until white space ends it', () => {
  fc.assert(
    fc.property(textOf(...'a @(\n'), textOf(...'a/.é'), (before, typed) => {
      expect(unfinishedMention(`${before} @${typed}`)).toBe(typed);
      expect(unfinishedMention(`${before} @${typed} `)).toBeUndefined();
      expect(unfinishedMention(`${before} me@${typed}`)).toBeUndefined();
    }),
  );
});
