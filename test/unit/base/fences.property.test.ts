import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { expect, it } from 'vitest';
import { widenOuterFences } from '../../../extension/base/fences';
import { fenced } from '../../../extension/chat/quoting';

const parser = new MarkdownIt();
const codeIn = (markdown: string) =>
  parser.parse(markdown, {}).flatMap(({ type, content }) => (type === 'fence' ? [content.replace(/\n$/, '')] : []));

const linesOf = (line: fc.Arbitrary<string>) =>
  fc.array(line, { minLength: 1, maxLength: 3 }).map((lines) => lines.join('\n'));
const prose = fc.constantFrom('Text.', '# Title', 'a `b` c');
const language = fc.constantFrom('sh', 'markdown', 'c');
const anyText = fc
  .array(fc.oneof(prose, fc.constantFrom('', '```', '````', '```sh', '```md', '````md', '  ```', '``` ')))
  .map((lines) => lines.join('\n'));

it('keeps each outer block whole, however deep a model nests fences of one length', () => {
  const { content } = fc.letrec<{ content: string }>((tie) => ({
    content: linesOf(
      fc.oneof(
        { maxDepth: 3 },
        prose,
        fc.tuple(language, tie('content')).map(([name, text]) => `\`\`\`${name}\n${text}\n\`\`\``),
      ),
    ),
  }));
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.oneof(language, fc.constant('')), content), { maxLength: 3 }), (blocks) => {
      const reply = blocks.map(([name, text]) => `Then:\n\`\`\`${name}\n${text}\n\`\`\``).join('\n');
      expect(codeIn(widenOuterFences(reply))).toEqual(blocks.map(([, text]) => text));
    }),
  );
});

it('changes nothing but the length of fences, and nothing the second time', () => {
  const narrowed = (text: string) => text.replace(/`{3,}/g, '```');
  fc.assert(
    fc.property(anyText, (text) => {
      const widened = widenOuterFences(text);
      expect(narrowed(widened)).toBe(narrowed(text));
      expect(widenOuterFences(widened)).toBe(widened);
    }),
    { numRuns: 500 },
  );
});

it('leaves alone any text that is properly fenced', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(anyText, language), { maxLength: 3 }), (blocks) => {
      const markdown = blocks.map(([text, name]) => fenced(text, name)).join('\n');
      expect(widenOuterFences(markdown)).toBe(markdown);
      expect(codeIn(markdown)).toEqual(blocks.map(([text]) => text.replace(/\n$/, '')));
    }),
  );
});
