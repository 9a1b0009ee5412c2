import fc from 'fast-check';
import { expect, it } from 'vitest';
import { decode, encode } from '../../../extension/chat/store/format';
import { treeOf, turn } from './turns';

const text = fc.string({ unit: fc.constantFrom('a', '"', '\\', '\n', '\0', '\u2028', '😀', '\ud83d') });
const conversations = fc.record({
  title: fc.option(text),
  updatedAt: fc.constant(new Date(0).toISOString()),
  tree: fc
    .array(
      fc.tuple(text, text, text).map(([question, reply, file]) => {
        const attachment = { kind: 'file', name: 'a.txt', language: '', text: file } as const;
        return turn(question, { reply, attachments: [attachment] });
      }),
      { maxLength: 3 },
    )
    .map((turns) => treeOf(...turns)),
});

it('reads back any text from the bytes of its file, and takes no part of a file for a whole one', () => {
  fc.assert(
    fc.property(conversations, fc.nat(), (conversation, place) => {
      const file = Buffer.from(encode(conversation));
      expect(decode(file.toString())).toEqual({ kind: 'sound', content: conversation });
      expect(decode(file.toString('utf8', 0, place % (file.length - 1)))).toEqual({ kind: 'damaged' });
    }),
  );
});
