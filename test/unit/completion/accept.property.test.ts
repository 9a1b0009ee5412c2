import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Completer } from '../../../extension/completion/completer';
import type { Fit } from '../../../extension/completion/rest-of-line';
import { Ring } from '../../../extension/completion/ring';
import { modelInfo, ScriptedEngine } from '../../support/scripted-engine';
import { countTokens, cursorIn, writing } from './scene';

type Way = 'word' | 'line' | 'tab';

/** The text that is left once all ghost text is accepted, in these ways by turns. The editor asks again after each. */
async function accept(marked: string, written: string, ways: Way[]): Promise<string> {
  // A second answer would be another suggestion, and not the rest of the first.
  const answers = [written];
  const engine = new ScriptedEngine({
    countTokens: ({ texts }) => countTokens(texts),
    generate: (params, options) => writing(answers.pop() ?? '')(params, options),
    warm: () => ({ promptTokens: 1, reusedTokens: 0, promptTokensPerSecond: 0 }),
  });
  const setup = { engine, config: { model: '/tiny.gguf' }, model: modelInfo(), contextTokens: 2048 };
  const completer = new Completer(setup, new Ring());
  let text = marked;
  for (let step = 0; ; step++) {
    const keystroke = { cursor: cursorIn(text), timeBudgetMs: 500, isInvoked: false };
    const [fit] = (await completer.suggest({ ...keystroke, signal: new AbortController().signal })).suggestions;
    const [next, isWhole] = fit ? acceptPart(text, fit, ways[step % ways.length]) : [text, true];
    text = next;
    if (!isWhole) continue;
    completer.reset();
    return text.replace('▮', '');
  }
}

/** As VS Code does: a part comes from the first run of ghost text, and the cursor passes what stands before that. */
function acceptPart(marked: string, { text, restOfLine }: Fit, way: Way): [marked: string, isWhole: boolean] {
  const [before, after] = marked.split('▮');
  const replaced = restOfLine === undefined ? '' : after.split(/\r?\n/)[0].trimEnd();
  const whole = restOfLine ?? text;
  let passed = 0;
  while (passed < replaced.length && whole[passed] === replaced[passed]) passed++;
  const run = whole.slice(passed, passed < replaced.length ? whole.indexOf(replaced[passed], passed) : undefined);
  const part = (way === 'word' ? /^(\w+|\s+|[^\w\s]+)/ : /^[^\n]*\n?/).exec(run)[0];
  if (way === 'tab' || part.length + replaced.length === whole.length) {
    return [`${before}${whole}▮${after.slice(replaced.length)}`, true];
  }
  return [`${before}${replaced.slice(0, passed)}${part}▮${after.slice(passed)}`, false];
}

const pieces = (...all: string[]) => fc.array(fc.constantFrom(...all), { maxLength: 12 }).map((some) => some.join(''));
const marks = [...'()[]{}"\'`;,:<> ', 'a', 'len', ' = ', '\\'];
const closers = fc.string({ unit: fc.constantFrom(...')]}";, '), maxLength: 3 });
const ways = fc.array(fc.constantFrom<Way>('word', 'line'), { minLength: 1, maxLength: 4 });

it('gives print(len(names)) word by word', async () => {
  expect(await accept('print(▮)', 'len(names)', ['word'])).toBe('print(len(names))');
});

it('leaves the same text whether a suggestion is accepted by word, by line or by Tab', async () => {
  const line = fc.tuple(
    fc.oneof(fc.constantFrom('', '  ', 'if (a) {'), pieces(...marks)),
    fc.oneof(closers, pieces(...marks)),
  );
  await fc.assert(
    fc.asyncProperty(
      line,
      pieces(...marks, '\n', '\n  '),
      fc.constantFrom('\n', '\r\n'),
      ways,
      async ([before, after], written, lineEnding, order) => {
        const marked = ['first();', `${before}▮${after}`, 'last();'].join(lineEnding);
        expect(await accept(marked, written, order)).toBe(await accept(marked, written, ['tab']));
      },
    ),
    { numRuns: 1000 },
  );
});
