import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { EngineStoppedError } from '../../../../extension/errors/errors';
import type { MessageKind } from '../../../../extension/protocol/chat-view';
import { generation, type Script, writeUntilCancelled } from '../../../support/scripted-engine';
import { worded } from '../../../support/worded';
import { type Chat, chatWith, exportOf, reopen, shownBy } from './open-chat';

const page = (chat: Chat, turn: number, message: MessageKind, index: number) =>
  chat.receive({ kind: 'showVersion', turn, message, index });

const dieAfter =
  (text: string): Script['generate'] =>
  (_, { onProgress }) => {
    onProgress?.({ kind: 'text', text });
    throw new EngineStoppedError(worded('The engine crashed.'));
  };

async function regenerate(chat: Chat, generate: Script['generate']): Promise<void> {
  chat.engine.script.generate = generate;
  await chat.receive({ kind: 'retry' });
  await chat.receive({ kind: 'stop' });
}

describe('a regenerated reply', () => {
  it.each([
    ['is stopped', writeUntilCancelled('Good')],
    ['loses the engine', dieAfter('Good')],
  ])('stays, also after a reload, when the new one %s', async (_, generate) => {
    const chat = await chatWith('Hello');
    await regenerate(chat, generate);
    for (const window of [await reopen(chat), chat]) {
      expect(window.state().turns).toMatchObject([{ reply: 'Good', versions: { reply: { index: 1, count: 2 } } }]);
      expect((await page(window, 0, 'reply', 0)).turns).toMatchObject([{ reply: 'Hi.', error: null }]);
    }
  });

  it('is shown again if the new one is only reasoning, which is kept too', async () => {
    const chat = await chatWith('Hello');
    await regenerate(chat, () => generation('', { reasoning: 'Hm.', finish: 'length' }));
    const after = await reopen(chat);
    expect(shownBy(after)).toEqual(['Hello: Hi.']);
    expect((await page(after, 0, 'reply', 1)).turns).toMatchObject([{ reasoning: 'Hm.' }]);
  });

  it('gains no version from an attempt without a word', async () => {
    const chat = await chatWith('Hello');
    await regenerate(chat, dieAfter(''));
    expect((await reopen(chat)).state().turns).toMatchObject([{ reply: 'Hi.', versions: { reply: { count: 1 } } }]);
  });

  it('that is paged back to is what the model reads, and what a reload shows', async () => {
    const chat = await chatWith('Hello');
    await regenerate(chat, () => generation('Good day.'));
    const [{ updatedAt }] = (await chat.search()).conversations;
    await page(chat, 0, 'reply', 0);
    expect((await chat.search()).conversations).toMatchObject([{ updatedAt }]);
    const after = await reopen(chat);
    await after.send('Again');
    expect(after.prompt().map(({ content }) => content)).toEqual(['Hello', 'Hi.', 'Again']);
  });

  it('is not paged to while the new one is written', async () => {
    const chat = await chatWith('Hello');
    chat.engine.script.generate = writeUntilCancelled('Good');
    await chat.receive({ kind: 'retry' });
    expect((await page(chat, 0, 'reply', 0)).turns).toMatchObject([{ versions: { reply: { index: 1 } } }]);
  });
});

describe('an edited question', () => {
  it.each([0, 1])('at %i stays with all that followed it, though the new one fails', async (turn) => {
    const chat = await chatWith('One', 'Two');
    chat.engine.script.generate = dieAfter('');
    await chat.receive({ kind: 'resend', turn, text: 'Edited', kept: [] });
    const after = await reopen(chat);
    expect(shownBy(after).slice(turn)).toEqual(['Edited: ']);
    await page(after, turn, 'question', 0);
    expect(shownBy(after)).toEqual(['One: Hi.', 'Two: Hi.']);
    expect((await after.search()).conversations).toHaveLength(1);
  });

  it('keeps the reply that it stops', async () => {
    const chat = await chatWith();
    chat.engine.script.generate = writeUntilCancelled('Once');
    await chat.send('A story');
    chat.engine.script.generate = () => generation('Roses.');
    await chat.receive({ kind: 'resend', turn: 0, text: 'A poem', kept: [] });
    await page(chat, 0, 'question', 0);
    expect(shownBy(chat)).toEqual(['A story: Once']);
  });

  it('comes back with the later versions that were chosen under it, also after a reload', async () => {
    const chat = await chatWith('One', 'Two');
    await regenerate(chat, () => generation('Other.'));
    await page(chat, 1, 'reply', 0);
    await chat.receive({ kind: 'resend', turn: 0, text: 'Uno', kept: [] });
    for (const window of [await reopen(chat), chat]) {
      await page(window, 0, 'question', 0);
      expect(shownBy(window)).toEqual(['One: Hi.', 'Two: Hi.']);
    }
  });

  it('shares its attachments with its other versions in the file', async () => {
    const chat = await chatWith();
    chat.box.attach([{ kind: 'file', name: 'a.py', language: '', text: 'A long file' }]);
    await chat.send('One');
    const after = await reopen(chat);
    await after.receive({ kind: 'resend', turn: 0, text: 'Uno', kept: [0] });
    await after.history.flush();
    const saved = await readFile(join(chat.folder, `${chat.history.openId}.json`), 'utf8');
    expect(saved.match(/Uno|A long file/g)).toEqual(['Uno', 'A long file']);
  });

  it('that only lost an attachment goes back to the message box if it is not asked', async () => {
    const chat = await chatWith();
    chat.box.attach(['a.py', 'b.py'].map((name) => ({ kind: 'file', name, language: '', text: '' })));
    await chat.send('One');
    await chat.selectModel('/gone.gguf');
    await chat.receive({ kind: 'resend', turn: 0, text: 'One', kept: [1] });
    expect((await chat.receive({ kind: 'stop' })).attachments).toMatchObject([{ name: 'b.py' }]);
  });
});

describe('a version that is not shown', () => {
  async function withVersions(): Promise<Chat> {
    const chat = await chatWith('One', 'Two');
    await regenerate(chat, () => generation('Other.'));
    await chat.receive({ kind: 'resend', turn: 1, text: 'Dos', kept: [] });
    return chat;
  }

  it('is exported after those that are', async () => {
    expect((await exportOf(await withVersions())).split('\n\n')).toEqual([
      ...['# One', '## You', 'One', '## Tiny', 'Hi.', '## You', 'Dos', '## Tiny', 'Other.'],
      ...['# Another version of question 2, after “One”', '## You', 'Two', '## Tiny', 'Hi.'],
      ...['# Another reply to question 2, “Two”', '## Tiny', 'Other.\n'],
    ]);
  });

  it('is found in the history, which opens the conversation there', async () => {
    const chat = await withVersions();
    expect((await chat.search('other')).conversations[0].foundIn).toBeUndefined();
    await chat.controller.startNew();
    const [{ id, foundIn }] = (await chat.search('two')).conversations;
    await chat.receive({ kind: 'open', id, foundIn });
    expect(shownBy(chat)).toEqual(['One: Hi.', 'Two: Other.']);
  });
});
