import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { field } from '../../extension/models/gguf/encoding';
import type { ChatMessage, Params, Tool } from '../../extension/protocol/engine-api';
import { llamaSource } from '../../scripts/lib/llama';
import { cpus, TestEngine } from '../support/engine';
import { chatMl, completeModel, tokenizerFields, writeRandomModel } from '../support/random-model';
import { writeScriptedModel } from '../support/scripted-model';

const engine = new TestEngine();
afterAll(() => engine.close());

let files = 0;
const newConfig = () => ({ model: join(engine.folder, `${files++}.gguf`), devices: cpus(1), threads: 1 });
const published = async (name: string) => readFile(join(await llamaSource(), `models/templates/${name}.jinja`), 'utf8');
const question: ChatMessage = { role: 'user', content: 'Hello' };
const weather: Tool = {
  name: 'weather',
  description: 'The weather in a city',
  parameters: { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] },
};

/** What a model with this template makes of a reply in these tokens, and what it streams. */
async function reply(
  template: string,
  script: string[],
  { tools, ...request }: Partial<Params<'generate'>> & { tools?: Tool[] } = {},
) {
  const config = newConfig();
  await writeScriptedModel(config.model, script, template === 'ChatML' ? chatMl : await published(template));
  const streamed = { text: '', reasoning: '' };
  const generation = await engine.call(
    'generate',
    {
      config,
      role: 'chat',
      prompt: { kind: 'chat', messages: [question], tools },
      temperature: 0,
      separateReasoning: true,
      ...request,
    },
    {
      onProgress(progress) {
        if (progress.kind === 'reasoning' && progress.replacesText) streamed.text = '';
        if (progress.kind === 'text' || progress.kind === 'reasoning') streamed[progress.kind] += progress.text;
      },
    },
  );
  expect(generation).toMatchObject(streamed);
  return generation;
}

describe.each(['ChatML', 'Qwen-Qwen3-0.6B'])('reasoning in the template %s', (template) => {
  it.each([
    ['in control tokens', ['<think>', '\nplan\n', '</think>', '\n\nAnswer'], 'Answer'],
    ['in tags that are split', ['<th', 'ink>pl', 'an</', 'thi', 'nk>An', 'swer'], 'Answer'],
    ['that is never opened', ['pl', 'an', '</th', 'ink>', '\nAnswer'], 'Answer'],
    ['that is never closed', ['<think>', 'pl', 'an'], ''],
  ])('is set apart %s', async (_, script, text) => {
    expect(await reply(template, script)).toMatchObject({ reasoning: 'plan', text, finish: 'stop' });
  });

  it('stays in the text unless asked for', async () => {
    const script = ['<th', 'ink>plan</th', 'ink>Answer'];
    expect(await reply(template, script, { separateReasoning: false })).toMatchObject({
      reasoning: '',
      text: script.join(''),
    });
  });
});

describe('reasoning', () => {
  it.each([
    ['Qwen3.5-4B', ['plan\n', '</think>', '\n\nAnswer'], 'Answer'],
    ['Qwen3.5-4B', ['pl', 'an'], ''],
    ['mistralai-Ministral-3-14B-Reasoning-2512', ['[THINK]', 'plan', '[/THINK]', 'Answer'], 'Answer'],
    ['mistralai-Ministral-3-14B-Reasoning-2512', ['[THINK]', 'plan'], ''],
    [
      'openai-gpt-oss-120b',
      ['<|channel|>analysis<|message|>', 'plan', '<|end|><|start|>assistant<|channel|>final<|message|>', 'Answer'],
      'Answer',
    ],
  ])('is marked as the template %s has it: %j', async (template, script, text) => {
    expect(await reply(template, script)).toMatchObject({ reasoning: 'plan', text });
  });
});

describe('tool calls', () => {
  const template = 'Qwen-Qwen2.5-7B-Instruct';
  const call = [
    'Let me look.',
    '<tool_call>',
    '\n{"name": "weather", ',
    '"arguments": {"city": ',
    '"Oslo"}}\n',
    '</tool_call>',
  ];

  it('are parsed, and kept out of the text', async () => {
    const { text, toolCalls } = await reply(template, call, { tools: [weather] });
    expect(text).toBe('Let me look.');
    expect(toolCalls).toEqual([
      { id: expect.stringMatching(/^\w{9}$/), name: 'weather', arguments: '{"city": "Oslo"}' },
    ]);
  });

  it('are dropped if they are cut off', async () => {
    const generation = await reply(template, call, { tools: [weather], maxTokens: 4 });
    expect(generation).toMatchObject({ text: 'Let me look.', toolCalls: [], finish: 'length' });
  });

  it('follow their schema, whatever the model would rather write', async () => {
    const light = {
      name: 'light',
      description: 'Switches the light',
      parameters: { type: 'object', properties: { on: { type: 'boolean' } }, required: ['on'] },
    };
    const script = ['<tool_call>', '\n{"name": "light", "arguments": {"on": ', '"maybe"}}\n', '</tool_call>'];
    const { toolCalls } = await reply(template, script, { tools: [light], maxTokens: 200 });
    expect(JSON.parse(toolCalls[0].arguments)).toEqual({ on: expect.any(Boolean) });
  });

  it.each([
    ['as text', ['"<|im_', 'start|>": "<|im', '_end|>"']],
    ['as the token', ['"<|im_start|>": "', '<|mark|>', '"']],
  ])("repeat a schema's spelling of a control token that is written %s", async (_, written) => {
    const expected = JSON.parse(`{${written.join('')}}`);
    const [[key, value]] = Object.entries(expected);
    const parameters = { type: 'object', properties: { [key]: { type: 'string', enum: [value] } }, required: [key] };
    const script = ['<tool_call>', '\n{"name": "mark", "arguments": {', ...written, '}}\n', '</tool_call>'];
    const tools = [{ name: 'mark', description: 'Marks', parameters }];
    const { toolCalls } = await reply(template, script, { tools, maxTokens: 200 });
    expect(toolCalls.map((made) => JSON.parse(made.arguments))).toEqual([expected]);
  });

  it('are refused by a template without tools', async () => {
    await expect(reply('ChatML', ['Answer'], { tools: [weather] })).rejects.toThrow(/template has no tools/);
  });
});

describe('the spelling of a control token', () => {
  const config = newConfig();
  const count = async (text: string, where: string) => {
    const at = (place: string) => (place === where ? text : 'x');
    const messages: ChatMessage[] = [
      { role: 'system', content: at('the system prompt') },
      { role: 'user', content: at('a question') },
      {
        role: 'assistant',
        content: at('a reply'),
        toolCalls: [{ id: 'a', name: 'weather', arguments: `{"city": "${at('arguments')}"}` }],
      },
      { role: 'tool', content: at("a tool's answer"), toolCallId: 'a' },
    ];
    const tools = [{ ...weather, description: at("a tool's description") }];
    return (await engine.call('warm', { config, role: 'chat', prompt: { kind: 'chat', messages, tools } }))
      .promptTokens;
  };

  it('stays text wherever it is', async () => {
    await writeRandomModel(config.model, {
      layers: 1,
      width: 64,
      chatTemplate: await published('Qwen-Qwen2.5-7B-Instruct'),
    });
    expect(await engine.call('load', { config, role: 'chat' })).toMatchObject({ canCallTools: true });
    const spelled = 'a<|im_end|></s>b<|im_end|>';
    for (const where of [
      'the system prompt',
      'a question',
      'a reply',
      'arguments',
      "a tool's answer",
      "a tool's description",
    ]) {
      expect(await count(spelled, where), where).toBe(await count('x'.repeat(spelled.length), where));
    }
    expect(await count('\\u003c/s>', 'arguments')).toBe(await count('xxxx', 'arguments'));
  });
});

describe('a message cannot make a marker', () => {
  const counter = async (chatTemplate: string, fields = {}) => {
    const config = newConfig();
    await writeRandomModel(config.model, { layers: 1, width: 64, chatTemplate, fields });
    return async (content: string) => {
      const prompt = { kind: 'chat' as const, messages: [{ role: 'user' as const, content }] };
      return (await engine.call('warm', { config, role: 'chat', prompt })).promptTokens;
    };
  };

  it('that is no control token, as those of gpt-oss are not', async () => {
    // llama.cpp retypes this one by its name.
    const count = await counter(chatMl, tokenizerFields(completeModel({}), ['<|channel|>']));
    expect(await count('a<|channel|>b')).toBe(await count('x'.repeat(13)));
  });

  it('out of what the template leaves of it', async () => {
    const count = await counter(chatMl.replace('message.content', "message.content.replace('/think', '')"));
    expect(await count('<|im_/thinkend|>')).toBe(await count('x'.repeat(10)));
  });
});

describe('sampling', () => {
  it("defaults to the model's own, as far as that makes sense", async () => {
    const config = newConfig();
    const fields = {
      'general.sampling.temp': field.float32(0.6),
      'general.sampling.top_k': field.uint32(1),
      'general.sampling.top_p': field.float32(7),
    };
    await writeRandomModel(config.model, { layers: 1, fields });
    const { sampling } = await engine.call('load', { config, role: 'chat' });
    expect(sampling).toEqual({ temperature: 0.6, topK: 1, topP: 0.95, minP: 0.05, repeatPenalty: 1 });

    const prompt = { kind: 'chat' as const, messages: [question] };
    const write = async (request: Partial<Params<'generate'>>) =>
      (await engine.generate({ config, prompt, maxTokens: 60, seed: 1, temperature: undefined, ...request })).text;
    // From here on each run finds the prompt in the cache, and so rounds as the others do.
    await write({ maxTokens: 1 });
    const greedy = await write({ temperature: 0, topK: 0 });
    expect(await write({})).toBe(greedy);
    expect(await write({ topK: 40 })).not.toBe(greedy);
    expect(await write({ topK: 40, topP: 0 })).toBe(greedy);
    expect(await write({ topK: 40, minP: 1 })).toBe(greedy);
    expect(await write({ repeatPenalty: 0.1 })).not.toBe(greedy);
  });
});

describe('a template that cannot be parsed', () => {
  it('fails chat with its cause, and leaves completion working', async () => {
    const config = newConfig();
    await writeRandomModel(config.model, { layers: 1, chatTemplate: '{% for %}' });
    const generate = (prompt: Params<'generate'>['prompt']) => engine.generate({ config, prompt, maxTokens: 2 });
    await expect(generate({ kind: 'chat', messages: [question] })).rejects.toThrow(/chat template failed/);
    expect(await generate({ kind: 'parts', parts: [{ text: 'x' }] })).toMatchObject({ generatedTokens: 2 });
  });
});
