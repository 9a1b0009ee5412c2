import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { targetsOf } from '../../../extension/chat/edit-targets';
import type { TextAttachment } from '../../../extension/chat/turn';
import { applyCode, differenceOf } from '../../../extension/edits/apply-code';
import { turn } from '../chat/turns';

/** `«` and `»` mark the selection. */
function apply(marked: string, code: string): string {
  const before = marked.slice(0, Math.max(0, marked.indexOf('«'))).split('\n');
  const focus = { text: /«(.*)»/s.exec(marked)?.[1], line: before.length - 1, column: before.at(-1)?.length };
  return applyCode(marked.replace(/[«»]/g, ''), code, focus);
}

describe('applying code', () => {
  it.each([
    ['replaces the selection', 'a()\n«b()»\nc()\n', 'd()', 'a()\nd()\nc()\n'],
    ['replaces the selected one of two alike', 'b()\n«b()»\n', 'd()', 'b()\nd()\n'],
    ['replaces a part of a line', 'x = «a + b»;\n', 'a * b', 'x = a * b;\n'],
    ['takes a whole line for a selected part of it', 'x = «a + b»;\n', 'x = a * b;', 'x = a * b;\n'],
    [
      "takes the selection's indentation",
      'class A:\n    «def f(self):\n        return 1»\n',
      'def g(self):\n    return 2',
      'class A:\n    def g(self):\n        return 2\n',
    ],
    [
      'replaces the function around the selection, if that is what came',
      'def f(a):\n    «return a»\n\ndef g():\n    pass\n',
      'def f(a):\n    return -a',
      'def f(a):\n    return -a\n\ndef g():\n    pass\n',
    ],
    [
      'leaves a selected function that did not come back',
      '«def f():\n    return 1\n\ndef g():\n    return 2»\n',
      'def g():\n    return 3',
      'def f():\n    return 1\n\ndef g():\n    return 3\n',
    ],
    [
      'finds a function by its name, and keeps its comment',
      'const n = 1;\n\n// Adds.\nfunction add(a) {\n  return a;\n}\n\nadd(1);\n',
      'function add(a, b) {\n  return a + b;\n}',
      'const n = 1;\n\n// Adds.\nfunction add(a, b) {\n  return a + b;\n}\n\nadd(1);\n',
    ],
    [
      'replaces a comment with a new one',
      '// Old.\nfunction f() {\n  g();\n}\n',
      '/** New. */\nfunction f() {\n  g();\n}',
      '/** New. */\nfunction f() {\n  g();\n}\n',
    ],
    [
      'puts a new function beside its neighbour in the code',
      'def f():\n    return 1\n\nmain()\n',
      'def one():\n    return 1\n\ndef f():\n    return one()',
      'def one():\n    return 1\n\ndef f():\n    return one()\n\nmain()\n',
    ],
    [
      'keeps the methods that a comment stands for',
      '«class A {\n  f() {\n    one();\n  }\n\n  g() {\n    two();\n  }\n}»\n',
      'class A {\n  // ... as before\n\n  g() {\n    three();\n  }\n}',
      'class A {\n  f() {\n    one();\n  }\n\n  g() {\n    three();\n  }\n}\n',
    ],
    [
      'keeps the statements that a comment stands for',
      'import os\n\ndef f(a):\n    b = a\n    c = b\n    return c\n',
      '# ...\ndef f(a=0):\n    check(a)\n    b = -a\n    # The rest of the function is unchanged',
      'import os\n\ndef f(a=0):\n    check(a)\n    b = -a\n    c = b\n    return c\n',
    ],
    [
      'adds a method to a class that is otherwise left out',
      'class A:\n    def f(self):\n        pass\n',
      'class A:\n    # existing methods...\n    def g(self):\n        pass',
      'class A:\n    def f(self):\n        pass\n\n    def g(self):\n        pass\n',
    ],
    [
      "takes the file's own comment for no such stand-in",
      'def f():\n    # ... and so on\n    one()\n    two()\n',
      'def f():\n    # ... and so on\n    two()',
      'def f():\n    # ... and so on\n    two()\n',
    ],
    ['adds what is all new at the end', 'a = 1\n', 'def f():\n    pass', 'a = 1\n\ndef f():\n    pass\n'],
    ['fills an empty file', '', 'a = "$&"', 'a = "$&"\n'],
  ])('%s', (_, file, code, expected) => expect(apply(file, code)).toBe(expected));

  it('finds a selection that has moved, and keeps the line ending', () => {
    const focus = { text: 'b()\nc()', line: 0 };
    expect(applyCode('new()\r\nb()\r\nc()\r\n', 'd()\ne()', focus, '\r\n')).toBe('new()\r\nd()\r\ne()\r\n');
  });

  it('is one replacement, for any two texts', () => {
    const text = fc.string({ unit: fc.constantFrom('a', 'b', '\n', '\r\n', '🙂') });
    fc.assert(
      fc.property(text, text, (before, after) => {
        const { start, end, text } = differenceOf(before, after);
        expect(before.slice(0, start) + text + before.slice(end)).toBe(after);
      }),
    );
  });
});

describe("a reply's code is for", () => {
  const about = (uri: string, changes: Partial<TextAttachment> = {}) =>
    turn('Fix', {
      attachments: [
        { kind: 'selection', name: uri, language: '', text: 'old', origin: { uri, line: 3, column: 0 }, ...changes },
      ],
    });
  const active = (uri: string, text = '') => ({ uri, focus: { text, line: 0 } });

  it.each([
    ['the attached file, whichever is open', [about('a')], active('b', 'new'), ['a old']],
    ['the open file, if none was attached', [turn('Write')], active('b'), ['b ']],
    ['what an earlier turn attached, or the open file', [about('a'), turn('More')], active('b'), ['a old', 'b ']],
    ['what is selected now in that file', [about('a'), turn('More')], active('a', 'new'), ['a new']],
    ['a new file, if it is tests for the open one', [about('a', { isReadOnly: true })], active('a', 'old'), []],
    ['the open file, if it is tests for another', [about('a', { isReadOnly: true })], active('b'), ['b ']],
  ])('%s', (_, turns, open, expected) => {
    expect(targetsOf(turns, open).map(({ uri, focus }) => `${uri} ${focus.text}`)).toEqual(expected);
  });
});
