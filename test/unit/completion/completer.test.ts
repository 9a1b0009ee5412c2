import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { Completer } from '../../../extension/completion/completer';
import { promptText } from '../../../extension/completion/prompt';
import { chunkOf, Ring } from '../../../extension/completion/ring';
import { generation, modelInfo, ScriptedEngine } from '../../support/scripted-engine';
import { countTokens, cursorIn, numberedLines } from './scene';

// Fake timers do not reach this module.
vi.mock('node:timers/promises', () => ({
  setTimeout: (milliseconds, value, { signal } = {}) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      signal?.addEventListener('abort', () => reject(signal.reason));
      setTimeout(resolve, milliseconds, value);
    }),
}));
beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const pass = (milliseconds: number) => vi.advanceTimersByTimeAsync(milliseconds);
const characterMs = 20;

/** `answer` gives what the model writes after a prompt, which it does at a steady pace. */
function setUp(answer: (prompt: string, seed?: number) => string) {
  const model = modelInfo();
  const signals: AbortSignal[] = [];
  const engine = new ScriptedEngine({
    countTokens: ({ texts }) => countTokens(texts),
    warm: () => ({ promptTokens: 1, reusedTokens: 0, promptTokensPerSecond: 0 }),
    async generate({ prompt, seed, stop = [] }, { signal, onProgress }) {
      signals.push(signal);
      let text = '';
      for (const character of answer(promptText(prompt, model), seed)) {
        await new Promise((resolve) => setTimeout(resolve, characterMs));
        if (signal.aborted) return generation(text, { finish: 'cancelled' });
        if (stop.includes(character)) break;
        text += character;
        onProgress({ kind: 'text', text: character });
      }
      return generation(text);
    },
  });
  const ring = new Ring();
  const completer = new Completer({ engine, config: { model: '/tiny.gguf' }, model, contextTokens: 2048 }, ring);
  const request = (marked: string, changes = {}) => ({ cursor: cursorIn(marked), timeBudgetMs: 500, ...changes });

  /** The texts that are offered, or undefined if the keystroke was overtaken. */
  const press = (marked: string, changes = {}) =>
    completer.suggest({ isInvoked: false, signal: new AbortController().signal, ...request(marked, changes) }).then(
      ({ suggestions }) => suggestions.map(({ text }) => text),
      () => undefined,
    );
  const pressAndWait = async (marked: string, changes = {}) => {
    let result: { texts?: string[] };
    void press(marked, changes).then((texts) => (result = { texts }));
    await pass(0);
    while (!result) await pass(characterMs);
    return result.texts;
  };
  const prompts = (method: 'generate' | 'warm') =>
    engine.paramsOf(method).map(({ prompt }) => promptText(prompt, model));
  const liveJobs = () => signals.filter(({ aborted }) => !aborted).length;
  return { completer, ring, request, press, pressAndWait, prompts, liveJobs };
}

describe('typing that agrees with a suggestion', () => {
  it('asks the engine nothing, nor does a backspace', async () => {
    const { pressAndWait, prompts } = setUp(() => 'width * height;');
    expect(await pressAndWait('area = ▮\nend')).toEqual(['width * height;']);
    expect(await pressAndWait('area = w▮\nend')).toEqual(['idth * height;']);
    expect(await pressAndWait('area = width * ▮\nend')).toEqual(['height;']);
    expect(await pressAndWait('area = width▮\nend')).toEqual([' * height;']);
    expect(prompts('generate')).toHaveLength(1);
  });

  it('finds it again after a slip of the finger', async () => {
    const { pressAndWait, prompts } = setUp((prompt) => (prompt.endsWith('q') ? 'uit;' : 'width;'));
    await pressAndWait('a = ▮');
    expect(await pressAndWait('a = q▮')).toEqual(['uit;']);
    expect(await pressAndWait('a = ▮')).toEqual(['width;']);
    expect(prompts('generate')).toHaveLength(2);
  });

  it('still agrees when the editor adds a closing bracket', async () => {
    const { pressAndWait, prompts } = setUp(() => 'f(a, b)');
    await pressAndWait('x = ▮\nend');
    expect(await pressAndWait('x = f(▮)\nend')).toEqual(['a, b']);
    expect(prompts('generate')).toHaveLength(1);
  });

  it('keeps a block when the editor closes its brace', async () => {
    const { pressAndWait, prompts } = setUp(() => 'if (a) {\n  b();\n}');
    await pressAndWait('x;\n▮\nend');
    expect(await pressAndWait('x;\nif (a) {▮}\nend')).toEqual(['\n  b();\n']);
    expect(prompts('generate')).toHaveLength(1);
  });

  it('keeps the generation that is running', async () => {
    const { press, pressAndWait, prompts } = setUp(() => 'width * height;');
    const first = press('area = ▮');
    await pass(5 * characterMs);
    expect(await pressAndWait('area = wi▮')).toEqual(['dth * height;']);
    expect([await first, prompts('generate').length]).toEqual([undefined, 1]);
  });

  it('is not served after a change elsewhere', async () => {
    const { pressAndWait } = setUp((prompt) => (prompt.includes('int') ? '1;' : '"a";'));
    await pressAndWait('int a;\na = ▮');
    expect(await pressAndWait('str a;\na = ▮')).toEqual(['"a";']);
  });
});

describe('typing that disagrees', () => {
  it('has at most one live job over 20 keys 50 ms apart, and answers the last', async () => {
    const { press, liveJobs } = setUp((prompt) => `(${prompt.split('<MID>')[1].length}, and a long rest)`);
    const answers = [];
    for (let keys = 1; keys <= 20; keys++) {
      answers.push(press(`${'x'.repeat(keys)}▮`));
      await pass(50);
      expect(liveJobs()).toBeLessThanOrEqual(1);
    }
    await pass(1000);
    expect(await Promise.all(answers)).toEqual([...Array(19), ['(20, and a long rest)']]);
  });

  it('changes only the end of the prompt, also over several lines', async () => {
    const { pressAndWait, prompts } = setUp(() => '?');
    const [above, below] = [numberedLines(500), numberedLines(500, 'later')];
    for (const typed of ['f', 'fo', 'foo();\n', 'foo();\nb']) await pressAndWait(`${above}${typed}▮\n${below}`);
    const parts = prompts('generate').map((prompt) => prompt.split('<MID>'));
    expect(new Set(parts.map(([start]) => start)).size).toBe(1);
    expect(parts.map(([, typed]) => typed)).toEqual(['f', 'fo', 'foo();\n', 'foo();\nb']);
  });

  it('waits out a run of deletions', async () => {
    const { press, pressAndWait, prompts } = setUp(() => '?');
    await pressAndWait('abcdefgh▮');
    for (let length = 7; length > 2; length--) {
      void press(`${'abcdefgh'.slice(0, length)}▮`);
      await pass(40);
    }
    await pass(200);
    expect(prompts('generate').map((prompt) => prompt.split('<MID>')[1])).toEqual(['abcdefgh', 'abc']);
  });

  it('gets nothing inside a word, unless it is asked for', async () => {
    const { pressAndWait } = setUp(() => 'User');
    expect(await pressAndWait('get▮Name')).toEqual([]);
    expect(await pressAndWait('get▮Name', { isInvoked: true })).toEqual(['User']);
  });
});

describe('a suggestion of several lines', () => {
  const lines = 'first(line);\nsecond(line);\nthird(line);\nfourth(line);';

  it('ends with the lines that were whole when the time ran out', async () => {
    expect(await setUp(() => lines).pressAndWait('x\n▮', { timeBudgetMs: 600 })).toEqual([
      'first(line);\nsecond(line);',
    ]);
  });

  it('always has its first line', async () => {
    expect(await setUp(() => lines).pressAndWait('x\n▮', { timeBudgetMs: 0 })).toEqual(['first(line);']);
  });
});

it('has the next line ready after an acceptance', async () => {
  const { pressAndWait, prompts } = setUp((prompt) => (prompt.endsWith('\n') ? '  b = 2;' : '1;'));
  await pressAndWait('{\n  a = ▮\n}');
  expect(await pressAndWait('{\n  a = 1;▮\n}')).toEqual([]);
  await pass(500);
  expect(prompts('generate')).toHaveLength(2);
  expect(await pressAndWait('{\n  a = 1;\n  ▮\n}')).toEqual(['b = 2;']);
  expect(prompts('generate')).toHaveLength(2);
});

it('gives distinct alternatives on request, after the likeliest', async () => {
  const { pressAndWait } = setUp((_, seed = 0) => ['one', 'one', 'two', 'three'][seed]);
  for (let elsewhere = 0; elsewhere < 40; elsewhere++) await pressAndWait(`b${elsewhere} = ▮`);
  expect(await pressAndWait('a = ▮')).toEqual(['one']);
  expect(await pressAndWait('a = ▮', { isInvoked: true })).toEqual(['one', 'two', 'three']);
  expect(await pressAndWait('a = t▮')).toEqual(['wo', 'hree']);
});

describe('while the user rests', () => {
  const other = (name: string) => chunkOf(cursorIn(`▮function ${name}() {}\n`, `lib/${name}.ts`).document, 0);

  it('the place of the cursor is read ahead', async () => {
    const { completer, request, pressAndWait, prompts } = setUp(() => '1;');
    completer.noteMove(request('a;\nb = ▮\nc;'));
    await pass(300);
    await pressAndWait('a;\nb = 4▮\nc;');
    expect(prompts('generate')).toEqual([`${prompts('warm')[0]}4`]);
  });

  it('chunks and definitions enter the prompt, which they do not while typing', async () => {
    const { ring, pressAndWait, prompts } = setUp(() => '?');
    const findDefinitions = vi.fn(async () => [other('area')]);
    ring.offer(other('visited'));
    await pressAndWait('x = area(▮', { findDefinitions });
    await pass(1000);
    await pressAndWait('x = area(a▮', { findDefinitions });
    expect(prompts('generate').join()).not.toContain('lib/');

    await pass(60_000);
    await pressAndWait('x = area(ab▮');
    expect(findDefinitions).toHaveBeenCalledWith({ line: 0, character: 4 });
    expect(prompts('warm').at(-1)).toMatch(
      /lib\/visited.ts\nfunction visited.*lib\/area.ts\nfunction area.*src\/a.ts/s,
    );
    expect(prompts('generate').at(-1)).toBe(`${prompts('warm').at(-1)}b`);
  });

  it('a language server that does not answer holds nothing up', async () => {
    const { ring, pressAndWait, prompts } = setUp(() => '?');
    ring.offer(other('visited'));
    await pressAndWait('x = area(▮', { findDefinitions: () => new Promise(() => undefined) });
    await pass(60_000);
    expect(prompts('warm').at(-1)).toContain('function visited');
  });

  it('the place of a keystroke that a reset has stopped is read ahead', async () => {
    const { completer, request, press, prompts } = setUp(() => '?');
    void press('a = ▮');
    completer.reset();
    completer.noteMove(request('a = ▮'));
    await pass(300);
    expect(prompts('warm')).toEqual([expect.stringContaining('a = ')]);
  });

  it('nothing happens after a reset', async () => {
    const { completer, request, prompts } = setUp(() => '?');
    completer.noteMove(request('a▮'));
    completer.reset();
    await pass(60_000);
    expect(prompts('warm')).toEqual([]);
  });
});

it('reads few lines of a document, however many it has', async () => {
  const { completer } = setUp(() => '1;');
  const line = vi.fn((index) => `const value${index} = `);
  const document = { ...cursorIn('▮').document, lineCount: 1e9, line };
  const cursor = { document, line: 5e8, character: line(5e8).length };
  const answer = completer.suggest({
    cursor,
    timeBudgetMs: 500,
    isInvoked: false,
    signal: new AbortController().signal,
  });
  await pass(100);
  expect((await answer).suggestions).toEqual([{ text: '1;' }]);
  expect(line.mock.calls.length).toBeLessThan(1000);
});
