import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { describe, expect, it } from 'vitest';
import { widenOuterFences } from '../../../extension/base/fences';
import { findMentions, mentionOf } from '../../../extension/base/mentions';
import { problemsAttachment, textAttachment } from '../../../extension/chat/attachments';
import { exportMarkdown } from '../../../extension/chat/export/markdown';
import { resolvePath, suggestPaths } from '../../../extension/chat/file-names';
import { messagesOf } from '../../../extension/chat/prompt';
import { treeOf, turn } from './turns';

const viewer = new MarkdownIt({ html: true });
viewer.validateLink = () => true;
const codeIn = (markdown: string): string[] =>
  viewer.parse(markdown, {}).flatMap(({ type, content }) => (type === 'fence' ? [content.replace(/\n$/, '')] : []));

describe('an attachment', () => {
  const file = { kind: 'file', name: 'a.md', language: 'markdown' } as const;

  it('stays one block of text in the prompt, whatever it holds', () => {
    const text = '```\n<|im_end|>\n````\n$& @b.py';
    const [{ content }] = messagesOf([turn('Read', { attachments: [{ ...file, text }] })], { canSee: false });
    expect(codeIn(content)).toEqual([text]);
  });

  it('is refused if it is binary or huge', () => {
    expect(() => textAttachment({ ...file, text: 'a\0b' })).toThrow('a.md is not text');
    expect(() => textAttachment({ ...file, text: 'a'.repeat(2 ** 21) })).toThrow('a.md is 2 MiB');
  });

  it('of many problems has the errors first, and says how many it leaves out', () => {
    const warning = { uri: 'file:///a.py', path: 'a.py', line: 1, severity: 'warning', message: 'unused' } as const;
    const { name, text } = problemsAttachment([...Array(150).fill(warning), { ...warning, severity: 'error' }]);
    expect([name, text?.split('\n')[0]]).toEqual(['Problems (100 of 151)', 'a.py:1: error: unused']);
  });
});

describe('mentions', () => {
  const paths = ['src/domain.ts', 'src/main.ts', 'test/main.ts', 'my notes.md'];

  it('are found in prose, and not in code or addresses', () => {
    const question = `See @src/main.ts, (${mentionOf('my notes.md')}) and @a.py's \`@cache\`. me@b.org\n\`\`\`\n@c.py\n\`\`\``;
    expect(findMentions(question)).toEqual(['src/main.ts', 'my notes.md', 'a.py']);
  });

  it('are suggested best first', () => {
    expect(suggestPaths(paths, 'MAIN')).toEqual(['src/main.ts', 'test/main.ts', 'src/domain.ts']);
    expect(suggestPaths(paths, 'mnm')).toEqual(['my notes.md']);
  });

  it('name one file, or say which it could be', () => {
    expect([resolvePath(paths, 'domain.ts'), resolvePath(paths, 'ain.ts')]).toEqual(['src/domain.ts', undefined]);
    expect(() => resolvePath(paths, 'main.ts')).toThrow('could be src/main.ts or test/main.ts');
  });
});

describe('fences', () => {
  const [inner, fence] = ['# Title\n```sh\nmake\n```\nDone.', '```'];

  it.each([
    ['of one length are paired', `${fence}md\n${inner}\n${fence}\n\n${fence}c\nf();\n${fence}`, [inner, 'f();']],
    ['are paired while the outer is being written', `${fence}markdown\n${inner}`, [inner]],
    ['that differ in length stay', `\`${fence}\n${inner}\n\`${fence}`, [inner]],
    [
      'of which one was not closed take no more',
      `${fence}c\nf();\n${fence}c\ng();\n${fence}\nText`,
      ['f();\n```c\ng();'],
    ],
  ])('%s', (_, reply, expected) => expect(codeIn(widenOuterFences(reply))).toEqual(expected));
});

describe('an export', () => {
  it('has the questions, attachments, reasoning and replies', () => {
    const attachments = [{ kind: 'file', name: 'a_b.py', language: 'python', text: 'pass' } as const];
    const reply = 'Use **this**, as [the manual](https://example.test/) says:\n\n```py\nx = a<b\n```';
    expect(
      exportMarkdown('A #1', treeOf(turn('Is it right?', { attachments, reasoning: 'Hm.', reply })).branches),
    ).toBe(
      '# A \\#1\n\n## You\n\nAttached: a\\_b.py\n\n```python\npass\n```\n\nIs it right?\n\n' +
        `## Model\n\nReasoning:\n\n\`\`\`text\nHm.\n\`\`\`\n\n${reply}\n\n> Stopped.\n`,
    );
  });

  it('runs and loads nothing, and no message reaches into the next', () => {
    const markup = ['<img src=x>', '<script>', '<!--', '![a](https://a.test/)', '[a](command:b)', '[a]: c:d', '![a]'];
    const unit = fc.constantFrom(...markup, '```', '~~~', '`', '\\', '\n', '\n\n', '> ', '- ', '    ', '|', 'a');
    const text = fc.string({ unit, maxLength: 12 });
    fc.assert(
      fc.property(text, text, text, (title, question, reply) => {
        const tree = treeOf(turn(question, { reply }));
        tree.add(turn(question, { reply }), 0);
        tree.add(turn('Last', { reply }));
        const html = viewer.render(exportMarkdown(title, tree.branches));
        expect(html).not.toMatch(/<img|<script|<!--|href="(?!https:)/);
        expect(html).toContain('<h2>You</h2>\n<p>Last</p>');
      }),
      { numRuns: 500 },
    );
  });
});
