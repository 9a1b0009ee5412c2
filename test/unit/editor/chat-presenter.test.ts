import { setImmediate as settle } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { ChatPresenter } from '../../../extension/editor/chat/chat-presenter';
import { ChatSession } from '../../../extension/editor/chat/chat-session';
import { StarterDownload } from '../../../extension/editor/chat/starter-download';
import { EngineMonitor } from '../../../extension/editor/engine-monitor';
import type { ModelChoice } from '../../../extension/editor/model-choice';
import type { StarterModel, StarterOptions } from '../../../extension/models/starter';
import type { FromChat, ToChat } from '../../../extension/protocol/chat-view';
import { EngineStoppedError, InputError } from '../../../extension/protocol/errors';
import { generation, modelInfo, ScriptedEngine, writeUntilCancelled } from '../../support/scripted-engine';

const starter: StarterModel = {
  path: '/starter.gguf',
  repository: 'b/Small',
  canFillIn: false,
  passedOver: [{ repository: 'a/Better', reason: 'the hub refused it' }],
};

const untilCancelled = (signal?: AbortSignal): Promise<never> =>
  new Promise((_, reject) => signal?.addEventListener('abort', () => reject(signal.reason)));

/** The extension's side of the chat, with the panel, the settings and the engine played by the test. */
function openChat(
  model?: string,
  fetchStarterModel: (options: StarterOptions) => Promise<StarterModel> = async () => starter,
) {
  const engine = new ScriptedEngine({ load: () => modelInfo(), generate: () => generation('Hi.') });
  const monitor = new EngineMonitor(engine, async (config) => {
    if (config.model === '/gone.gguf') throw new InputError('No such file.');
    return config;
  });
  const posted: ToChat[] = [];
  let isOfferDismissed = false;
  const readModelChoice = (): ModelChoice => (model ? { kind: 'chosen', config: { model } } : { kind: 'none' });
  const selectModel = async (path: string): Promise<void> => {
    model = path;
    presenter.noteSettingsChanged();
    await settle();
  };
  const presenter = new ChatPresenter(
    new ChatSession(engine, monitor, readModelChoice, () => undefined),
    new StarterDownload({ fetchStarterModel, selectModel }),
    monitor,
    {
      post: (message) => posted.push(message),
      readModelChoice,
      isOfferDismissed: () => isOfferDismissed,
      dismissOffer: () => (isOfferDismissed = true),
      copy: () => undefined,
      runCommand: () => undefined,
    },
  );
  const state = () => posted.findLast((message) => message.kind === 'state')?.state;
  const receive = async (message: FromChat) => {
    presenter.receive(message);
    await settle();
    await settle();
    return state();
  };
  const send = (text: string) => receive({ kind: 'send', text });
  return { engine, presenter, posted, state, receive, send, selectModel };
}

describe('first use', () => {
  it('holds the question through the download, says what it took and why, and answers', async () => {
    const chat = openChat();
    expect(await chat.send('Hello')).toMatchObject({ waiting: 'Hello', setup: { kind: 'offer' }, model: null });
    expect(await chat.receive({ kind: 'download' })).toMatchObject({
      waiting: null,
      setup: null,
      turns: [{ question: 'Hello', reply: 'Hi.', tokensPerSecond: 20 }],
      announcement: { text: expect.stringMatching(/b\/Small.*a\/Better: the hub refused it/s), afterTurns: 0 },
      model: { name: 'Tiny', devices: '2 × cpu' },
    });
  });

  it('shows progress, and keeps the question when the download is cancelled', async () => {
    const chat = openChat(undefined, ({ signal, onProgress }) => {
      onProgress?.({ stage: 'downloading', repository: 'b/Small', doneBytes: 2 ** 20, totalBytes: 2 ** 22 });
      return untilCancelled(signal);
    });
    await chat.send('Hello');
    expect((await chat.receive({ kind: 'download' }))?.setup).toMatchObject({ fraction: 0.25 });
    expect(await chat.receive({ kind: 'cancelDownload' })).toMatchObject({
      waiting: 'Hello',
      setup: { kind: 'offer' },
    });
  });

  it('says why a download failed', async () => {
    const chat = openChat(undefined, () => Promise.reject(new InputError('The disk is full.')));
    const state = await chat.receive({ kind: 'download' });
    expect(state?.setup).toEqual({ kind: 'downloadFailed', text: 'The disk is full.' });
  });

  it('does not repeat a dismissed offer', async () => {
    const chat = openChat();
    expect((await chat.receive({ kind: 'dismissOffer' }))?.setup).toBeNull();
    expect((await chat.send('Hello'))?.setup).toEqual({ kind: 'noModel' });
  });
});

describe('a question', () => {
  it('waits at a bad file, and is asked once the setting is mended', async () => {
    const chat = openChat('/gone.gguf');
    expect(await chat.send('Hello')).toMatchObject({ turns: [], setup: { kind: 'problem', text: 'No such file.' } });
    expect(chat.engine.paramsOf('load')).toEqual([]);
    await chat.selectModel('/tiny.gguf');
    expect(chat.state()).toMatchObject({ setup: null, turns: [{ question: 'Hello', reply: 'Hi.' }] });
  });

  it('goes back to the message box when the load is stopped', async () => {
    const chat = openChat('/tiny.gguf');
    chat.engine.script.load = (_, { signal }) => untilCancelled(signal);
    expect((await chat.send('Hello'))?.activity?.kind).toBe('loading');
    expect(await chat.receive({ kind: 'stop' })).toMatchObject({ waiting: null, activity: null, setup: null });
    expect(chat.posted).toContainEqual({ kind: 'draft', text: 'Hello' });
  });
});

describe('a reply', () => {
  it('is there for a page that loads in the middle of it, and stays when stopped', async () => {
    const chat = openChat('/tiny.gguf');
    chat.engine.script.generate = writeUntilCancelled('Once');
    await chat.send('A story');
    expect(await chat.receive({ kind: 'ready' })).toMatchObject({ turns: [{ reply: 'Once' }] });
    expect(await chat.receive({ kind: 'stop' })).toMatchObject({
      activity: null,
      turns: [{ reply: 'Once', notes: ['Stopped.'] }],
    });
  });

  it('ends with a new chat, of which the model hears nothing', async () => {
    const chat = openChat('/tiny.gguf');
    chat.engine.script.generate = writeUntilCancelled('Once');
    await chat.send('A story');
    await chat.presenter.startNew();
    expect(chat.state()).toMatchObject({ turns: [], activity: null });
    await chat.send('Hello');
    expect(chat.engine.paramsOf('generate')[1]?.prompt).toMatchObject({ messages: [{ content: 'Hello' }] });
  });

  it('says that the engine died, and trying again loads the model afresh', async () => {
    const chat = openChat('/tiny.gguf');
    chat.engine.script.generate = () => Promise.reject(new EngineStoppedError('The engine crashed.'));
    expect((await chat.send('Hello'))?.turns[0]?.error).toBe('The engine crashed. The next request restarts it.');
    chat.engine.script.generate = () => generation('Hi.');
    expect((await chat.receive({ kind: 'retry' }))?.turns).toMatchObject([{ question: 'Hello', error: null }]);
    expect(chat.engine.paramsOf('load')).toHaveLength(2);
  });

  it('notes messages that were left out, and a full context', async () => {
    const chat = openChat('/tiny.gguf');
    await chat.send('Hello');
    chat.engine.script.generate = () => generation('Hi', { omittedMessages: 2, finish: 'context' });
    expect((await chat.send('Again'))?.turns[1]?.notes).toEqual([
      expect.stringContaining('2 oldest messages'),
      expect.stringContaining('context is full'),
    ]);
  });
});
