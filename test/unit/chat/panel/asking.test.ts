import { describe, expect, it } from 'vitest';
import { EngineStoppedError, InputError } from '../../../../extension/errors/errors';
import { generation, modelInfo, writeUntilCancelled } from '../../../support/scripted-engine';
import { worded } from '../../../support/worded';
import { openChat } from './open-chat';

const untilCancelled = (signal?: AbortSignal): Promise<never> =>
  new Promise((_, reject) => signal?.addEventListener('abort', () => reject(signal.reason)));

describe('first use', () => {
  it('holds the question through the download, says what it took and why, and answers', async () => {
    const chat = openChat({ model: null });
    await chat.receive({ kind: 'ready' });
    expect(await chat.send('Hello')).toMatchObject({
      waiting: { question: 'Hello' },
      setup: { kind: 'offer', found: [] },
      model: null,
    });
    expect(await chat.receive({ kind: 'download' })).toMatchObject({
      waiting: null,
      setup: null,
      turns: [{ question: 'Hello', reply: 'Hi.', speed: { tokensPerSecond: 20 } }],
      announcement: { text: expect.stringMatching(/b\/Small.*a\/Better: the hub refused it/s), afterTurns: 0 },
      model: { name: 'Tiny', devices: '2 × cpu' },
    });
  });

  it('offers the chat model that is on the machine', async () => {
    const chat = openChat({ model: null, onMachine: ['base', 'chatty'] });
    expect((await chat.receive({ kind: 'ready' })).setup).toEqual({ kind: 'offer', found: ['chatty'] });
    await chat.send('Hello');
    expect(await chat.receive({ kind: 'useFoundModel' })).toMatchObject({ setup: null, turns: [{ reply: 'Hi.' }] });
    expect(chat.engine.paramsOf('load')).toMatchObject([{ config: { model: '/chatty.gguf' } }]);
  });

  it('shows progress, and keeps the question when the download is cancelled', async () => {
    const chat = openChat({
      model: null,
      fetchStarterModel({ signal, onProgress }) {
        onProgress?.({ stage: 'downloading', repository: 'b/Small', doneBytes: 2 ** 20, totalBytes: 2 ** 22 });
        return untilCancelled(signal);
      },
    });
    await chat.receive({ kind: 'ready' });
    await chat.send('Hello');
    expect((await chat.receive({ kind: 'download' })).setup).toMatchObject({ fraction: 0.25 });
    expect(await chat.receive({ kind: 'cancelDownload' })).toMatchObject({
      waiting: { question: 'Hello' },
      setup: { kind: 'offer' },
    });
  });

  it('says why a download failed', async () => {
    const chat = openChat({
      model: null,
      fetchStarterModel: () => Promise.reject(new InputError(worded('The disk is full.'))),
    });
    const state = await chat.receive({ kind: 'download' });
    expect(state?.setup).toEqual({ kind: 'downloadFailed', text: 'The disk is full.' });
  });

  it('does not repeat a dismissed offer', async () => {
    const chat = openChat({ model: null });
    await chat.receive({ kind: 'ready' });
    expect((await chat.receive({ kind: 'dismissOffer' })).setup).toBeNull();
    expect((await chat.receive({ kind: 'ready' })).setup).toBeNull();
    expect((await chat.send('Hello')).setup).toEqual({ kind: 'noModel' });
  });
});

describe('a question', () => {
  it('waits at a bad file, and is asked once the setting is mended', async () => {
    const chat = openChat({ model: '/gone.gguf' });
    expect(await chat.send('Hello')).toMatchObject({ turns: [], setup: { kind: 'problem', text: 'No such file.' } });
    expect(chat.engine.paramsOf('load')).toEqual([]);
    await chat.selectModel('/tiny.gguf');
    expect(chat.state()).toMatchObject({ setup: null, turns: [{ question: 'Hello', reply: 'Hi.' }] });
  });

  it('goes to the model that is selected while another is loading', async () => {
    const chat = openChat({ model: '/huge.gguf' });
    chat.engine.script.load = ({ config }, { signal }) =>
      config.model === '/huge.gguf' ? untilCancelled(signal) : modelInfo();
    await chat.send('Hello');
    await chat.receive({ kind: 'setting', name: 'topK', value: 5 });
    await chat.selectModel('/tiny.gguf');
    expect(chat.state()).toMatchObject({ setup: null, turns: [{ question: 'Hello', reply: 'Hi.' }] });
    expect(chat.engine.paramsOf('load').map(({ config }) => config.model)).toEqual(['/huge.gguf', '/tiny.gguf']);
  });

  it('goes back to the message box when the load is stopped', async () => {
    const chat = openChat();
    chat.engine.script.load = (_, { signal }) => untilCancelled(signal);
    expect((await chat.send('Hello')).activity?.kind).toBe('loading');
    expect(await chat.receive({ kind: 'stop' })).toMatchObject({ waiting: null, activity: null, setup: null });
    expect(chat.posted).toContainEqual({ kind: 'draft', text: 'Hello' });
  });
});

describe('a reply', () => {
  it('is there for a page that loads in the middle of it, and stays when stopped', async () => {
    const chat = openChat();
    chat.engine.script.generate = writeUntilCancelled('Once');
    await chat.send('A story');
    expect(await chat.receive({ kind: 'ready' })).toMatchObject({ turns: [{ reply: 'Once' }] });
    expect(await chat.receive({ kind: 'stop' })).toMatchObject({
      activity: null,
      turns: [{ reply: 'Once', notes: ['Stopped.'] }],
    });
  });

  it('ends with a new chat, of which the model hears nothing', async () => {
    const chat = openChat();
    chat.engine.script.generate = writeUntilCancelled('Once');
    await chat.send('A story');
    await chat.controller.startNew();
    expect(chat.state()).toMatchObject({ turns: [], activity: null });
    await chat.send('Hello');
    expect(chat.engine.paramsOf('generate')[1]?.prompt).toMatchObject({ messages: [{ content: 'Hello' }] });
  });

  it('says that the engine died, and trying again loads the model afresh', async () => {
    const chat = openChat();
    let loads = 0;
    chat.monitor.loaded.listen(() => loads++);
    chat.engine.script.generate = () => Promise.reject(new EngineStoppedError(worded('The engine crashed.')));
    expect((await chat.send('Hello')).turns[0]?.error).toBe('The engine crashed. The next request restarts it.');
    chat.engine.script.generate = () => generation('Hi.');
    expect((await chat.receive({ kind: 'retry' })).turns).toMatchObject([{ question: 'Hello', error: null }]);
    expect(loads).toBe(2);
  });

  it('says what was left out of a full context, and how full that is', async () => {
    const chat = openChat();
    chat.box.attach([{ kind: 'file', name: 'notes.md', language: 'markdown', text: 'Notes' }]);
    await chat.send('The first');
    await chat.send('The second');
    const full = { omittedMessages: 2, finish: 'context', promptTokens: 4000, generatedTokens: 96 } as const;
    chat.engine.script.generate = () => generation('Hi', full);
    const { turns, context } = await chat.send('The third');
    expect(turns[2].notes).toEqual([
      expect.stringMatching(/2 oldest messages.*“The first”.*notes\.md/),
      expect.stringContaining('context is full'),
    ]);
    expect(context).toEqual({ usedTokens: 4096, size: 4096, omittedTurns: 1 });
  });

  it('streams its reasoning apart, and ends as the engine finally read it', async () => {
    const chat = openChat();
    chat.engine.script.generate = (_, { onProgress }) => {
      onProgress?.({ kind: 'reasoning', text: 'Hm.' });
      onProgress?.({ kind: 'text', text: 'Or else?' });
      return generation('Yes.', { reasoning: 'Hm. Or else?' });
    };
    expect((await chat.send('Hello')).turns).toMatchObject([{ reasoning: 'Hm. Or else?', reply: 'Yes.' }]);
    expect(chat.posted).toContainEqual({ kind: 'reasoning', text: 'Hm.' });
    expect(chat.engine.paramsOf('generate')).toMatchObject([{ separateReasoning: true }]);
  });

  it('is regenerated from the same question and attachments', async () => {
    const chat = openChat();
    chat.box.attach([{ kind: 'file', name: 'a.py', language: 'python', text: 'pass' }]);
    await chat.send('Hello');
    const asked = chat.prompt();
    chat.engine.script.generate = () => generation('Good day.');
    expect((await chat.receive({ kind: 'retry' })).turns).toMatchObject([{ reply: 'Good day.' }]);
    expect(chat.prompt()).toEqual(asked);
  });

  it('stays when the model for regenerating it does not load', async () => {
    const chat = openChat();
    await chat.send('Hello');
    await chat.selectModel('/gone.gguf');
    expect(await chat.receive({ kind: 'retry' })).toMatchObject({ turns: [], waiting: { question: 'Hello' } });
    expect((await chat.receive({ kind: 'stop' })).turns).toMatchObject([{ reply: 'Hi.' }]);
    expect(chat.posted.filter(({ kind }) => kind === 'draft')).toEqual([]);
  });

  it('stays when regenerating it fails before the first word, and the panel says why', async () => {
    const chat = openChat();
    await chat.send('Hello');
    chat.engine.script.generate = () => Promise.reject(new Error('Memory ran out.'));
    expect(await chat.receive({ kind: 'retry' })).toMatchObject({
      turns: [{ reply: 'Hi.' }],
      notice: { text: 'Memory ran out. The earlier reply stays.' },
    });
  });

  it.each([
    ['length', /maxTokens.* The earlier reply stays\.$/],
    ['context', /context was full.* The earlier reply stays\.$/],
    ['stop', /no answer\. The earlier reply stays\.$/],
  ])('stays when regenerating it gives only reasoning and ends by %s, and the panel says why', async (finish, text) => {
    const chat = openChat();
    await chat.send('Hello');
    chat.engine.script.generate = () => generation('', { reasoning: 'Hm.', finish });
    expect(await chat.receive({ kind: 'retry' })).toMatchObject({
      turns: [{ reply: 'Hi.' }],
      notice: { text: expect.stringMatching(text) },
    });
  });

  it('stays when regenerating it is stopped before the first word', async () => {
    const chat = openChat();
    await chat.send('Hello');
    chat.engine.script.generate = writeUntilCancelled('');
    await chat.receive({ kind: 'retry' });
    expect((await chat.receive({ kind: 'stop' })).turns).toMatchObject([{ reply: 'Hi.' }]);
  });

  it('posts no earlier turn again', async () => {
    const chat = openChat();
    for (const question of ['One', 'Two']) await chat.send(question);
    chat.posted.length = 0;
    await chat.send('Three');
    expect(JSON.stringify(chat.posted)).not.toMatch(/One|Two/);
    expect(chat.state().turns.map(({ question }) => question)).toEqual(['One', 'Two', 'Three']);
  });
});

describe('the settings', () => {
  it("are the model's own until they are set, and again once they are emptied", async () => {
    const chat = openChat();
    expect((await chat.send('Hello')).model?.loaded?.defaults).toMatchObject({ temperature: 0.8, topK: 40 });
    await chat.receive({ kind: 'setting', name: 'systemPrompt', value: 'Be brief.' });
    await chat.receive({ kind: 'setting', name: 'temperature', value: 0 });
    await chat.send('Again');
    expect(chat.prompt()[0]).toEqual({ role: 'system', content: 'Be brief.' });
    await chat.receive({ kind: 'setting', name: 'temperature', value: null });
    await chat.send('Once more');
    expect(chat.engine.paramsOf('generate').map(({ temperature }) => temperature)).toEqual([undefined, 0, undefined]);
  });

  it('say once why their drafter turned out not to fit', async () => {
    const chat = openChat({ draft: '/other.gguf' });
    chat.engine.script.generate = () => {
      chat.engine.script.load = () => modelInfo({ drafter: { kind: 'off', reason: 'Its vocabulary differs.' } });
      return generation('Hi.');
    };
    expect(await chat.send('Hello')).toMatchObject({
      notice: { text: 'Drafting is off. Its vocabulary differs.' },
      model: { loaded: { drafter: 'Off. Its vocabulary differs.' } },
    });
    expect((await chat.send('Again')).notice).toBeNull();
  });

  it('hold a question while one is wrong', async () => {
    const chat = openChat();
    await chat.receive({ kind: 'setting', name: 'topP', value: 7 });
    expect((await chat.send('Hello')).setup).toEqual({
      kind: 'problem',
      text: 'The setting shardscope.chat.topP is 7. It must be a number from 0 to 1.',
    });
    expect((await chat.receive({ kind: 'setting', name: 'topP', value: 0.7 })).turns).toMatchObject([{ reply: 'Hi.' }]);
  });
});
