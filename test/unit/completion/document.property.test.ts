import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { anchorAt, typedSince } from '../../../extension/completion/anchor';
import { textAfter, textBefore, textSince } from '../../../extension/completion/document';
import { cursorIn } from './scene';

const textOf = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 12, size: 'max' });
const text = textOf('a', ' ', '\n', '😀', ')', '"');
const lengths = fc.nat(16);

describe('reading around a cursor', () => {
  /** As many whole characters as fit. */
  const fitting = (characters: string[], length: number) =>
    characters.filter((_, index) => characters.slice(0, index + 1).join('').length <= length);

  it('gives as many whole characters as were asked for, with any line ending', () => {
    fc.assert(
      fc.property(text, text, lengths, fc.constantFrom('\n', '\r\n'), (before, after, length, ending) => {
        const cursor = cursorIn(`${before}▮${after}`.replaceAll('\n', ending));
        expect(textBefore(cursor, length)).toBe(
          fitting([...before].reverse(), length)
            .reverse()
            .join(''),
        );
        expect(textAfter(cursor, length)).toBe(fitting([...after], length).join(''));
      }),
      { numRuns: 500 },
    );
  });

  it('gives the text since an earlier position if that is near, and none since a later one', () => {
    fc.assert(
      fc.property(text, text, text, lengths, (before, between, after, length) => {
        const [start, end] = [cursorIn(`${before}▮${between}${after}`), cursorIn(`${before}${between}▮${after}`)];
        expect(textSince(start, end, length)).toBe(between.length <= length ? between : undefined);
        expect(textSince(end, start, length)).toBe(between === '' ? '' : undefined);
      }),
      { numRuns: 500 },
    );
  });
});

describe('an anchor', () => {
  const code = textOf('a', ' ', '\n', '😀');
  const below = code.map((lines) => `\n${lines}`);

  it('knows what was typed at it, also if the editor has added closers', () => {
    fc.assert(
      fc.property(text, text, textOf(...')]"'), below, (before, typed, closers, after) => {
        const anchor = anchorAt(cursorIn(`${before}▮${after}`));
        expect(typedSince(anchor, cursorIn(`${before}${typed}(▮${closers}${after}`), 100)).toBe(`${typed}(`);
      }),
    );
  });

  it('is lost by a change on either side of it, and in another document', () => {
    fc.assert(
      fc.property(code, code, below, fc.nat(), (before, typed, after, place) => {
        const anchor = anchorAt(cursorIn(`#${before}▮${after}`));
        const changed = (side: string) => [...side].with(place % [...side].length, 'X').join('');
        const cursors = [
          cursorIn(`${changed(`#${before}`)}${typed}▮${after}`),
          cursorIn(`#${before}${typed}▮${changed(after)}`),
          cursorIn(`#${before}${typed}▮${after}😀`),
          cursorIn(`#${before}${typed}▮${after}`, 'other.ts'),
        ];
        for (const cursor of cursors) expect(typedSince(anchor, cursor, 100)).toBeUndefined();
      }),
      { numRuns: 300 },
    );
  });
});
