import { describe, expect, it } from 'vitest';
import { complete } from '../../../extension/completion/complete';
import { modelInfo, ScriptedEngine } from '../../support/scripted-engine';
import { countTokens, cursorIn, writing } from './scene';

/** Completes `marked` at its ▮, with a model that writes `written`, or `otherwise` if it must not. */
async function completeAt(
  marked: string,
  written: string,
  { model = {}, finish = 'stop' as 'stop' | 'length', otherwise = written } = {},
) {
  let generatedTokens = 0;
  const engine = new ScriptedEngine({
    countTokens: ({ texts }) => countTokens(texts),
    async generate(params, options) {
      const result = await writing(params.avoid ? otherwise : written, finish)(params, options);
      generatedTokens = result.generatedTokens;
      return result;
    },
  });
  const completion = await complete(
    { engine, config: { model: '/tiny.gguf' }, model: modelInfo(model) },
    cursorIn(marked),
  );
  return { engine, generatedTokens, ...completion };
}

describe('the prompt', () => {
  it("uses the model's fill-in markers, and keeps the same text in the file as text", async () => {
    const { engine, prompt, method } = await completeAt('a <MID> ▮\nb', 'x');
    expect([prompt, method]).toEqual(['<PRE><SUF>\nb<MID>a <MID> ', 'fill-in']);
    expect(engine.paramsOf('generate')[0].prompt.parts).toContainEqual({ text: 'a <MID> ' });
  });

  it('names the repository and the file, if the model has tokens for that', async () => {
    const markers = { ...modelInfo().markers, repository: '<REPO>', fileSeparator: '<FILE>' };
    const { prompt } = await completeAt('a▮b', 'x', { model: { markers } });
    expect(prompt).toBe('<REPO>repo\n<FILE>src/a.ts\n<PRE><SUF>b<MID>a');
  });

  it.each([
    ['Mellum', { fileSeparator: '<FILE>', middle: '<MID>' }, '<FILE>src/a.ts\n<SUF>\nc<PRE>a\n<MID>b'],
    ['Seed-Coder', { middle: '<MID>' }, '<SUF>\nc<PRE>a\n<MID>b'],
    ['Codestral', {}, '<SUF>\nc<PRE>a\nb'],
  ])('has the suffix first for %s', async (_, more, expected) => {
    const model = { markers: { prefix: '<PRE>', suffix: '<SUF>', ...more }, isSuffixFirst: true };
    expect(await completeAt('a\nb▮\nc', 'x', { model })).toMatchObject({ prompt: expected, method: 'fill-in' });
  });

  it.each([
    ['def f():\n    ▮\n', '    ', 'certain'],
    ['def f():\r\n\tif a:\r\n\t\tb()\r\n\t▮\r\n', '\t', 'certain'],
    ['def f():\n    """Doc."""\n    ▮\n', '    ', 'certain'],
    ['for a in b:\n    c()\n    ▮\n', '    ', 'likely'],
    ['for a in b:\n    if a:\n        return a\n    ▮\n', '    ', 'likely'],
    ['def f():\n    if a:\n    ▮\n', '    ', undefined],
    ['def f():\n    a()\n▮\n', '', undefined],
    ['f() {\n  ▮}\n', '  ', undefined],
  ])('in %j, has the indentation %j begin the answer, at a depth that is %s', async (marked, text, depth) => {
    const [{ prompt }] = (await completeAt(marked, 'x')).engine.paramsOf('generate');
    expect([prompt.parts.slice(-2), prompt.depth]).toEqual([[{ marker: 'middle' }, { text }], depth]);
  });

  it('has the end of a very long line begin the answer', async () => {
    const { prompt } = await completeAt(`a = "${'é😀'.repeat(200)}", ▮\n`, 'x');
    expect(prompt).toMatch(/^<PRE>a = "[é😀]+<SUF>\n<MID>[é😀]+", $/u);
  });

  it('falls back to the text before the cursor', async () => {
    const result = await completeAt('return ▮\nbelow', 'a + b', { model: { markers: {} } });
    expect(result).toMatchObject({ prompt: 'return ', text: 'a + b', method: 'prefix-only' });
  });

  it('is not sent empty', async () => {
    const { engine, reason } = await completeAt('▮below', 'x', { model: { markers: {} } });
    expect(reason).toContain('no text before the cursor');
    expect(engine.paramsOf('generate')).toEqual([]);
  });

  it("is the same with CRLF and a byte-order mark, and the suggestion takes the file's line ending", async () => {
    const plain = await completeAt('// é\nif (a) {▮\n}\n', '\r\n  b();\n  c();');
    const windows = await completeAt('\uFEFF// é\r\nif (a) {▮\r\n}\r\n', '\r\n  b();\n  c();');
    expect(windows.prompt).toBe(plain.prompt);
    expect([plain.text, windows.text]).toEqual(['\n  b();\n  c();', '\r\n  b();\r\n  c();']);
  });

  it('is cut exactly after emoji and CJK', async () => {
    expect((await completeAt('a = "😀漢▮😀"', 'x')).prompt).toBe('<PRE><SUF>😀"<MID>a = "😀漢');
  });
});

describe('the suggestion', () => {
  it.each([
    ['one line in mid-statement', 'let a = ▮\n', '1;\nlet b = 2;', '1;'],
    ['the rest of the block on a blank line', 'def f():\n  ▮\n', 'a()\n  b()\ndef g():', 'a()\n  b()'],
    ['one paragraph', 'x\n▮', 'a();\nb();\n\nc();', 'a();\nb();'],
    ['a new block with its closer', 'if (a) {▮\nrest();', '\n  b();\n}\nmore();', '\n  b();\n}'],
    ['a new block whose closer is there', 'if (a) {▮\n}', '\n  b();\n}', '\n  b();'],
    ['none of the lines below', '▮\nb();\nc();', 'a();\nb();\nc();', 'a();'],
    ['no second closing bracket', 'log(▮)', '"a)");', '"a)"'],
    ['its own closing bracket', 'log(▮);', 'f(x)', 'f(x)'],
    ['no second closing brace', 'a = {▮}', ' b: { c: 1 } }', ' b: { c: 1 } '],
    ['no second closing quote', 'log("▮")', 'say \\"hi\\"");', 'say \\"hi\\"'],
    ['not the rest of the line', 'let ▮ = 1;', 'count = 1;', 'count'],
    ['the middle of a word', 'get▮Name();', 'UserName();', 'User'],
    ['one round of looping lines', 'x\n▮', 'a();\nb();\na();\nb();\na();', 'a();\nb();'],
    ['one round of looping words', 'a = ▮', 'very '.repeat(20), 'very'],
    ['no later line that loops', 'x\n▮', `a();\nb("${'very '.repeat(20)}`, 'a();'],
    ['a closer at the depth of its opener', '  if (a) {\n    b();\n  ▮', '}', '}'],
    ['a row of equal values', 'a = ▮', '[0, 0, 0, 0, 0, 0, 0, 0]', '[0, 0, 0, 0, 0, 0, 0, 0]'],
    ['free of padding', 'a = ▮', '1;<|fim_pad|><|fim_pad|>', '1;'],
    ['free of a separator', 'x\n▮', 'a();\n<|file_sep|>b.ts', 'a();'],
    ["free of the model's own markers", 'a = ▮', '1;<SUF>', '1;'],
    ['a marker that the code is about', 'a = "<|x|>";\nb = ▮', '"<|x|>";', '"<|x|>";'],
    ['free of broken characters', 'a = ▮', '"é\uFFFD"', '"é'],
    ["in the file's tabs", 'f() {\n\tif (a) {▮\n\t}', '\n        b();\n    }', '\n\t\tb();'],
    ["in the file's spaces", 'def f():\n    if a:▮', '\n\t\tb()', '\n        b()'],
    ['not the head of its own function', 'def f(a):\n  b()\n  ▮', 'c()\n  def f(a):\n    d()', 'c()'],
    ['an else within an else', 'else:\n  if a:\n    b()\n  ▮', 'else:\n    c()', 'else:\n    c()'],
    ["in a makefile's tabs", 'A = a \\\n    b\nall:▮', '\n\tcc a', '\n\tcc a'],
    ['a row of equal words', 'f(▮', `${'nullptr, '.repeat(6)}&out);`, `${'nullptr, '.repeat(6)}&out);`],
    ['a body as deep as its opener', 'switch x {▮', '\ncase 1:\n\ta()\n}\nb()', '\ncase 1:\n\ta()\n}'],
    ['the body of a wrapped signature', 'f(int a,\n      int b) {▮', '\n  g();\n}\nh', '\n  g();\n}'],
    ['a block with its else', 'if (a) {▮', '\n  b();\n} else {\n  c();\n}\nd', '\n  b();\n} else {\n  c();\n}'],
    ['a block with a blank line', 'f() {▮', '\n  a();\n\n  b();\n}\n\ng', '\n  a();\n\n  b();\n}'],
    ['a whole docstring', 'def f():\n  ▮', '"""Sum.\n\n  More.\n  """\n\n  a', '"""Sum.\n\n  More.\n  """'],
    ['only the rest of a line that closes its block', 'a = {▮', 'b: 1 };\nc();', 'b: 1 };'],
  ])('is %s', async (_, marked, written, text) => {
    expect(await completeAt(marked, written)).toMatchObject({ text, reason: null });
  });

  it.each([
    ['log(▮)', '"a");', 'log("a");'],
    ['log(▮)', 'f(x)', 'log(f(x))'],
    ['log("▮")', 'a", b);', 'log("a", b);'],
    ['if (▮)', 'a > 1) {', 'if (a > 1) {'],
    ['f(g(▮));', 'a), b);', 'f(g(a), b);'],
    ['f(▮, b);', 'a);', 'f(a, b);'],
    ['print(f"{▮}")', 'name}")', 'print(f"{name}")'],
    ['a = `Hi ${▮}`;', 'name}!`;', 'a = `Hi ${name}!`;'],
    ['log("▮")', 'a :) b")', 'log("a :) b")'],
    ['useEffect(▮);', '() => {', 'useEffect(() => {});'],
    ['x = ▮;', 'f({', 'x = f({});'],
    ['x = ▮;', '1; // note', 'x = 1; // note'],
    ['for (▮)', 'i = 0; i < n; i++) {', 'for (i = 0; i < n; i++) {'],
    ['f(g▮));', '(a', 'f(g(a));'],
    ["import { ▮ } from 'a';", "b } from 'a';", "import { b } from 'a';"],
    ['a: Promise<▮>', 'Array<string>', 'a: Promise<Array<string>>'],
    ['a: Promise<▮>', 'Array<string>>', 'a: Promise<Array<string>>'],
  ])('in %j, for %j, makes the line %j', async (marked, written, line) => {
    const { text, restOfLine } = await completeAt(marked, written);
    expect(restOfLine === undefined ? marked.replace('▮', text) : marked.split('▮')[0] + restOfLine).toBe(line);
  });

  it.each([
    ['its head', 'def f(a):\n  """Doc.\n  More.\n  And\n  more.\n  """\n  ▮', 'def f(a):\n', 'def'],
    ['the line above', 'a();\nstop();\n▮', 'stop();', 'stop'],
    ['its docstring', 'def f():\n  """Doc."""\n  ▮', '"""Doc again."""', '"'],
    ['its docstring later', 'def f():\n  """Doc."""\n  a()\n  ▮', '"""Doc."""\n', '"'],
    ['the line below', '▮\n}', '}', '}'],
  ])('is the next best if the model repeats %s', async (_, marked, written, firstWord) => {
    const { text, engine } = await completeAt(marked, written, { otherwise: 'go()' });
    expect([text, engine.paramsOf('generate').map(({ avoid }) => avoid)]).toEqual(['go()', [undefined, [firstWord]]]);
  });

  it('drops a last line that the token limit cut off', async () => {
    expect((await completeAt('x\n▮', 'a();\nb(1,', { finish: 'length' })).text).toBe('a();');
  });

  it.each([
    ['a dedent', 'def f():\n  ▮\n', 'a()\nd'],
    ['a repeat of the suffix', '▮\nb();\nc();', 'a();\nb();\nc();\n'],
  ])('stops the model at %s', async (_, marked, needed) => {
    expect((await completeAt(marked, `${needed}more, and more`)).generatedTokens).toBe(needed.length);
  });

  it.each([
    ['a = ▮', '  ', 'nothing to add'],
    ['▮\nb();', 'b();', 'repeated the lines below'],
    ['a();\n▮', 'a();', 'repeated the lines above'],
    ['log(a▮);', ');', 'repeated the text after the cursor'],
    ['f() {\n  a();\n  ▮\n}', '}', 'only closed the block'],
    ['a = ▮', '<|endoftext|>', 'only control tokens'],
  ])('is empty with a reason for %j and %j', async (marked, written, reason) => {
    expect(await completeAt(marked, written)).toMatchObject({ text: '', reason: expect.stringContaining(reason) });
  });
});
