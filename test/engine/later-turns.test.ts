import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { ChatMessage } from '../../extension/protocol/engine-api';
import { cpus, TestEngine } from '../support/engine';
import { expectSameGreedyRun } from '../support/greedy-runs';
import { chatMl, writeRandomModel } from '../support/random-model';

const engine = new TestEngine();
afterAll(() => engine.close());

const user = (content: string): ChatMessage => ({ role: 'user', content });
const assistant = (content: string): ChatMessage => ({ role: 'assistant', content });

// As a reasoning model's template does, this one opens a turn otherwise than it spells a past one.
const chatTemplate = chatMl.replace("assistant\\n'", "assistant\\n<think>'");
const opening = 1 + 'assistant\n<think>'.length;

describe.each([
  ['a hybrid model', 'qwen35'],
  ['a recurrent model', 'mamba'],
  ['a sliding-window model', 'gemma3'],
] as const)('%s on two shards', (_, architecture) => {
  const config = { model: join(engine.folder, `${architecture}.gguf`), devices: cpus(2), threads: 1, context: 2048 };
  const chat = (messages: ChatMessage[], more = {}) =>
    engine.generate({ config: { ...config, ...more }, prompt: { kind: 'chat', messages }, maxTokens: 6 });
  const first = [user('What is this? '.repeat(8))];
  const second = [...first, assistant('A test.'), user('Of what?')];
  const third = [...second, assistant('Of later turns.'), user('Why?')];

  beforeAll(() =>
    writeRandomModel(config.model, {
      architecture,
      width: 64,
      feedForward: 128,
      heads: 4,
      kvHeads: 2,
      type: 'f32',
      chatTemplate,
    }),
  );

  it('reads only what is new in a later, a repeated and an edited turn, and answers as if it had read all', async () => {
    const edited = [...second.slice(0, -1), user('Of whom?')];
    const turns = [];
    for (const messages of [first, second, third, third, edited]) turns.push(await chat(messages));
    const settled = turns.map(({ promptTokens }) => promptTokens - opening);
    const least = [0, settled[0], settled[1], settled[2], settled[0]];
    turns.forEach(({ reusedTokens }, index) => expect(reusedTokens).toBeGreaterThanOrEqual(least[index]));

    for (const [turn, messages] of [
      [turns[3], third],
      [turns[4], edited],
    ] as const) {
      // Another configuration starts with an empty cache.
      const cold = await chat(messages, { devices: cpus(1), context: 256 * messages.length });
      expect(cold.reusedTokens).toBe(0);
      expectSameGreedyRun(turn, cold);
    }
  });

  it('goes back over a turn that is longer than any window, and answers as if it had read all', async () => {
    const { promptTokens } = await chat(first);
    await chat([...first, assistant('A long one. '.repeat(70)), user('And?')]);
    const turn = await chat(second);
    expect(turn.reusedTokens).toBeGreaterThanOrEqual(promptTokens - opening);
    expectSameGreedyRun(turn, await chat(second, { devices: cpus(1), context: 256 }));
  });

  it('reads most turns from the cache after the context has filled up', async () => {
    const messages: ChatMessage[] = [];
    const omitting = [];
    for (let turn = 0; turn < 18; turn++) {
      messages.push(user(`Question ${turn}?`));
      const generation = await chat(messages, { context: 512 });
      if (generation.omittedMessages > 0) omitting.push(generation);
      messages.push(assistant('An answer.'));
    }
    const warm = omitting.filter(({ promptTokens, reusedTokens }) => reusedTokens > promptTokens / 2);
    expect(warm.length).toBeGreaterThan(omitting.length / 2);
  });

  it('keeps most of a long prompt whose end is edited', async () => {
    const long = 'Some long text. '.repeat(70);
    await chat([user(`${long}One end.`)]);
    expect((await chat([user(`${long}Another.`)])).reusedTokens).toBeGreaterThanOrEqual(1024);
  });
});
