import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { ConversationStore } from '../../../../extension/chat/store/conversation-store';
import { generation, writeUntilCancelled } from '../../../support/scripted-engine';
import { chatWith, openChat, reopen, shownBy, titlesOf, type Chat } from './open-chat';

function fillDisk(): () => void {
  const full = Object.assign(new Error('no space left on device'), { code: 'ENOSPC' });
  const save = vi.spyOn(ConversationStore.prototype, 'update').mockRejectedValue(full);
  onTestFinished(() => save.mockRestore());
  return () => save.mockRestore();
}

describe('a conversation', () => {
  it('is there after a restart, and goes on in the same file', async () => {
    const before = openChat();
    await before.send('Hello');
    const after = await reopen(before);
    expect(after.state().turns).toMatchObject([{ question: 'Hello', reply: 'Hi.' }]);
    await after.send('Again');
    expect(after.prompt()).toHaveLength(3);
    expect((await after.search()).conversations).toMatchObject([{ title: 'Hello', messages: 4 }]);
  });

  it('keeps its question if the window is killed in mid-reply, and the reply too if it is closed', async () => {
    const chat = openChat();
    chat.engine.script.generate = writeUntilCancelled('Once');
    await chat.send('A story');
    const notes = [expect.stringContaining('window closed')];
    expect((await reopen(chat)).state().turns).toMatchObject([{ question: 'A story', notes }]);
    // The editor disposes of everything before it waits.
    chat.history.dispose();
    await chat.history.flush();
    expect((await reopen(chat)).state().turns).toMatchObject([{ reply: 'Once', notes }]);
  });

  it('keeps its reply if the window is closed while that is being regenerated', async () => {
    const chat = openChat();
    await chat.send('Hello');
    chat.engine.script.generate = writeUntilCancelled('Good');
    await chat.receive({ kind: 'retry' });
    await chat.history.flush();
    const after = await reopen(chat);
    await after.receive({ kind: 'showVersion', turn: 0, message: 'reply', index: 0 });
    expect(shownBy(after)).toEqual(['Hello: Hi.']);
  });

  it('keeps all but the last seconds of a long reply if the window is killed', async () => {
    const chat = openChat();
    let write: (text: string) => void = () => undefined;
    chat.engine.script.generate = (params, options) => {
      write = (text) => options.onProgress?.({ kind: 'text', text });
      return writeUntilCancelled('Once')(params, options);
    };
    await chat.send('A story');
    await chat.search();
    const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 600_000);
    onTestFinished(() => clock.mockRestore());
    write(' upon');
    await chat.search();
    write(' a time');
    expect(shownBy(await reopen(chat))).toEqual(['A story: Once upon']);
  });

  it.each([0, 1])('keeps the edit of question %i if the window is killed in mid-reply', async (turn) => {
    const chat = openChat();
    for (const question of ['One', 'Two']) await chat.send(question);
    chat.engine.script.generate = writeUntilCancelled('Once');
    await chat.receive({ kind: 'resend', turn, text: 'Edited', kept: [] });
    expect((await reopen(chat)).state().turns[turn].question).toBe('Edited');
  });

  it('on a full disk says so, is not left unasked, can be exported, and is saved once there is room', async () => {
    const chat = openChat();
    const makeRoom = fillDisk();
    expect((await chat.send('Hello')).saveFailure).toMatch(/not saved.*disk.*is full/);
    chat.editor.confirm.mockResolvedValue(false);
    await chat.controller.startNew();
    await chat.controller.exportOpen();
    expect(chat.editor.saveMarkdown).toHaveBeenCalledWith('Hello', expect.stringContaining('Hi.'));
    makeRoom();
    expect((await chat.receive({ kind: 'save' })).saveFailure).toBeNull();
    expect(await titlesOf(chat)).toEqual(['Hello']);
  });

  it('on a full disk keeps the versions of an edited question until there is room', async () => {
    const makeRoom = fillDisk();
    const chat = await chatWith('One', 'Two');
    await chat.receive({ kind: 'resend', turn: 0, text: 'Uno', kept: [] });
    makeRoom();
    await chat.receive({ kind: 'save' });
    expect(await titlesOf(chat, 'Uno Two')).toEqual(['Uno']);
  });

  it('is exported though its folder can no longer be read', async () => {
    const chat = openChat();
    await chat.send('Hello');
    await chat.history.flush();
    await rm(chat.folder, { recursive: true });
    await writeFile(chat.folder, 'Not a folder');
    await chat.controller.exportOpen();
    expect(chat.editor.saveMarkdown).toHaveBeenCalledWith('Hello', expect.stringContaining('Hi.'));
  });

  it('holds no private attachment on disk or in an export', async () => {
    const chat = openChat();
    chat.box.attach([{ kind: 'file', name: '.env', language: 'dotenv', text: 'TOKEN=hunter2', isPrivate: true }]);
    await chat.send('What is set?');
    expect(chat.prompt()[0].content).toContain('hunter2');
    const after = await reopen(chat);
    await chat.controller.exportOpen();
    await after.send('And now?');
    const saved = await readFile(join(chat.folder, `${chat.history.openId}.json`), 'utf8');
    const elsewhere = JSON.stringify([saved, chat.editor.saveMarkdown.mock.calls, after.prompt(), chat.posted]);
    expect(elsewhere).toContain('.env');
    expect(elsewhere).not.toContain('hunter2');
  });

  it('that is chosen in the history while open keeps its private attachments, but gains the turns of another window', async () => {
    const chat = openChat();
    chat.box.attach([{ kind: 'file', name: '.env', language: 'dotenv', text: 'TOKEN=hunter2', isPrivate: true }]);
    await chat.send('What is set?');
    const [{ id }] = (await chat.search()).conversations;
    await chat.receive({ kind: 'open', id });
    await chat.send('And now?');
    expect(chat.prompt()[0].content).toContain('hunter2');
    const other = await reopen(chat);
    await other.send('Elsewhere');
    await other.history.flush();
    expect((await chat.receive({ kind: 'open', id })).turns).toHaveLength(3);
  });

  it('whose file is damaged is set aside, and the panel says where', async () => {
    const chat = openChat();
    await chat.send('Hello');
    await chat.search();
    await writeFile(join(chat.folder, `${chat.history.openId}.json`), '{"version": 1, "tur');
    const after = openChat({ folder: chat.folder, lastOpen: chat.history.openId });
    const { turns, notice } = await after.receive({ kind: 'ready' });
    const [aside] = await readdir(chat.folder);
    expect(turns).toEqual([]);
    expect(notice?.text).toContain(`set aside as ${join(chat.folder, aside)}`);
  });

  it('that is open when its file is found damaged is saved again', async () => {
    const chat = await chatWith('Hello');
    await chat.search();
    await writeFile(join(chat.folder, `${chat.history.openId}.json`), '');
    await chat.search();
    expect(shownBy(await reopen(chat))).toEqual(['Hello: Hi.']);
  });
});

describe('the history', () => {
  async function withTwo(): Promise<{ chat: Chat; older: string; newer: string }> {
    const chat = openChat();
    chat.engine.script.generate = () => generation('Use a std::vector<int> (or two).');
    await chat.send('Arrays');
    await chat.controller.startNew();
    chat.engine.script.generate = () => generation('Über alles.');
    await chat.send('Strings');
    const [newer, older] = (await chat.search()).conversations.map(({ id }) => id);
    return { chat, older, newer };
  }

  it('finds every word as text, in any case, and shows where', async () => {
    const { chat } = await withTwo();
    expect(await titlesOf(chat)).toEqual(['Strings', 'Arrays']);
    expect((await chat.search('arrays (OR')).conversations).toMatchObject([
      { title: 'Arrays', excerpt: expect.stringContaining('(or two)') },
    ]);
    expect(await titlesOf(chat, 'über')).toEqual(['Strings']);
    expect(await titlesOf(chat, '.*')).toEqual([]);
  });

  it('opens, renames and exports', async () => {
    const { chat, older } = await withTwo();
    await chat.receive({ kind: 'rename', id: older, title: '../Vectors' });
    await chat.receive({ kind: 'export', id: older });
    expect(chat.editor.saveMarkdown).toHaveBeenCalledWith('../Vectors', expect.stringContaining('## You\n\nArrays'));
    expect((await chat.receive({ kind: 'open', id: older })).turns).toMatchObject([{ question: 'Arrays' }]);
    await chat.send('More');
    expect(await titlesOf(chat)).toEqual(['../Vectors', 'Strings']);
  });

  it('deletes only when that is confirmed, also the open one in mid-reply', async () => {
    const { chat, older, newer } = await withTwo();
    chat.editor.confirm.mockResolvedValueOnce(false);
    await chat.receive({ kind: 'delete', id: older });
    chat.engine.script.generate = writeUntilCancelled('Once');
    await chat.send('A story');
    expect(await chat.receive({ kind: 'delete', id: newer })).toMatchObject({ turns: [], activity: null });
    expect(await titlesOf(chat)).toEqual(['Arrays']);
    expect((await chat.receive({ kind: 'open', id: newer })).notice?.text).toMatch(/is gone/);
  });
});
