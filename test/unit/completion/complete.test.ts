import { describe, expect, it } from 'vitest';
import { complete } from '../../../extension/completion/complete';
import type { Generation, ModelInfo } from '../../../extension/protocol/engine-api';
import { generation, modelInfo, ScriptedEngine } from '../../support/scripted-engine';

interface Scene {
  path?: string;
  model?: Partial<ModelInfo>;
  finish?: Generation['finish'];
}

/** Completes `document` at its ▮, with a model that writes `written` and honours stop strings. */
async function completeAt(document: string, written: string, { path = '/src/a.ts', model, finish }: Scene = {}) {
  const engine = new ScriptedEngine({
    load: () => modelInfo(model),
    generate: ({ stop = [] }) =>
      generation(
        stop.reduce((text, end) => text.split(end)[0] ?? '', written),
        { finish: finish ?? 'stop' },
      ),
  });
  const source = { path, text: document.replace('▮', ''), offset: document.indexOf('▮') };
  return { engine, ...(await complete(engine, { model: '/tiny.gguf' }, source)) };
}

describe('the prompt', () => {
  it("uses the model's fill-in markers, and keeps the same text in the file as text", async () => {
    const { engine, prompt, method } = await completeAt('a <MID> ▮\nb', 'x');
    expect([prompt, method]).toEqual(['<PRE>a <MID> <SUF>\nb<MID>', 'fill-in']);
    expect(engine.paramsOf('generate')[0]?.prompt).toMatchObject({
      parts: [{ marker: 'prefix' }, { text: 'a <MID> ' }, { marker: 'suffix' }, { text: '\nb' }, { marker: 'middle' }],
    });
  });

  it('falls back to the text before the cursor, and lets the model write the last space', async () => {
    const result = await completeAt('return ▮\nbelow', ' a + b', { model: { markers: {} } });
    expect(result).toMatchObject({ prompt: 'return', text: 'a + b', method: 'prefix-only' });
  });

  it('is not sent empty', async () => {
    const { engine, reason } = await completeAt('▮below', 'x', { model: { markers: {} } });
    expect(reason).toContain('no text before the cursor');
    expect(engine.paramsOf('generate')).toEqual([]);
  });

  it("is the same with CRLF and a byte-order mark, and the suggestion takes the file's line ending", async () => {
    const plain = await completeAt('// é\nif (a) {▮\n}\n', '\n  b();\n  c();');
    const windows = await completeAt('\uFEFF// é\r\nif (a) {▮\r\n}\r\n', '\n  b();\n  c();');
    expect(windows.prompt).toBe(plain.prompt);
    expect([plain.text, windows.text]).toEqual(['\n  b();\n  c();', '\r\n  b();\r\n  c();']);
  });
});

describe('the suggestion', () => {
  it.each([
    ['one line in mid-statement', 'let a = ▮\n', '1;\nlet b = 2;', '1;'],
    ['the rest of the block on a blank line', 'def f():\n  ▮\n', 'a()\n  b()\ndef g():', 'a()\n  b()'],
    ['a new block with its closer', 'if (a) {▮\nrest();', '\n  b();\n}\nmore();', '\n  b();\n}'],
    ['a new block whose closer is there', 'if (a) {▮\n}', '\n  b();\n}', '\n  b();'],
    ['none of the lines below', '▮\nb();\nc();', 'a();\nb();\nc();', 'a();'],
    ['no second closing bracket', 'log(▮)', '"a)");', '"a)"'],
    ['its own closing bracket', 'log(▮);', 'f(x)', 'f(x)'],
    ['no second closing quote', 'log("▮")', 'say \\"hi\\"");', 'say \\"hi\\"'],
    ['not the rest of the line', 'let ▮ = 1;', 'count = 1;', 'count'],
  ])('is %s', async (_, document, written, text) => {
    expect(await completeAt(document, written)).toMatchObject({ text, reason: null });
  });

  it('drops a last line that the token limit cut off', async () => {
    expect((await completeAt('x\n▮', 'a();\nb(1,', { finish: 'length' })).text).toBe('a();');
  });

  it.each([
    ['a = ▮', '  ', 'nothing to add'],
    ['▮\nb();', 'b();', 'repeated the lines below'],
    ['log(a▮)', ');', 'already closed'],
  ])('is empty with a reason for %j and %j', async (document, written, reason) => {
    expect(await completeAt(document, written)).toMatchObject({ text: '', reason: expect.stringContaining(reason) });
  });

  it('is empty when cancelled', async () => {
    expect(await completeAt('a = ▮', '12', { finish: 'cancelled' })).toMatchObject({ text: '' });
  });
});

describe('secrets', () => {
  it.each([
    '.env',
    '/app/.env.local',
    'C:\\app\\prod.ENV',
    '/a/tls.key',
    '/h/.ssh/config',
    '/a/secrets.yaml',
    'id_rsa',
  ])('%s reaches no model', async (path) => {
    const { engine, ...result } = await completeAt('TOKEN=▮', 'x', { path });
    expect(result).toEqual({ text: '', prompt: '', reason: expect.stringContaining('secrets') });
    expect(engine.paramsOf('load')).toEqual([]);
  });

  it('are recognised in a file of any name', async () => {
    expect((await completeAt('▮\n-----BEGIN RSA PRIVATE KEY-----\n', 'x')).reason).toContain('secrets');
  });

  it.each(['/src/environment.ts', '/src/secrets.ts', '/src/keyboard.c', '/.venv/a.py'])('%s is code', async (path) => {
    expect((await completeAt('a = ▮', '1', { path })).text).toBe('1');
  });
});
