import { copyFile, readdir, readFile, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { DraftFile } from '../../../../extension/chat/store/draft-file';
import type { Attachment } from '../../../../extension/chat/turn';
import { openChat, type Chat } from './open-chat';

type Options = Parameters<typeof openChat>[0];

const file = (name: string, text = 'pass'): Attachment => ({ kind: 'file', name, language: '', text });
const image: Attachment = { kind: 'image', name: 'shot.png', data: 'iVBORw0KGgoAAAA=' };
const handedBack = (chat: Chat) => chat.posted.flatMap((message) => (message.kind === 'draft' ? [message.text] : []));

async function show(options: Options = {}, before?: (chat: Chat) => void): Promise<Chat> {
  const chat = openChat(options);
  before?.(chat);
  await chat.receive({ kind: 'ready' });
  return chat;
}

async function reload(chat: Chat, before?: (chat: Chat) => void): Promise<Chat> {
  await chat.keeper.flush();
  return show({ drafts: chat.drafts }, before);
}

async function filesOf(chat: Chat): Promise<string[]> {
  await chat.keeper.flush();
  return (await readdir(chat.drafts)).map((name) => join(chat.drafts, name));
}

async function withAttached(...attachments: Attachment[]): Promise<{ chat: Chat; path: string }> {
  const chat = await show();
  chat.box.attach(attachments);
  return { chat, path: (await filesOf(chat))[0] };
}

describe('a reload', () => {
  it('keeps the attachments of the message box, however often', async () => {
    const { chat } = await withAttached(file('a.py'), file('b.py'), image);
    await chat.receive({ kind: 'detach', attachment: 1 });
    const after = await reload(await reload(chat));
    expect(after.box.attachments).toEqual([file('a.py'), image]);
    expect([after.state().attachments?.length, after.state().notice, handedBack(after)]).toEqual([2, null, []]);
  });

  it('hands back a question that waited for a model, once, and asks nothing', async () => {
    const chat = await show({ model: null });
    chat.box.attach([file('sent.py')]);
    await chat.send('Hello');
    chat.box.attach([file('next.py')]);
    const after = await reload(chat);
    await after.receive({ kind: 'ready' });
    expect(handedBack(after)).toEqual(['Hello']);
    expect(after.box.attachments).toEqual([file('sent.py'), file('next.py')]);
    expect(after.state().notice?.text).toMatch(/back in the message box/);
    expect(after.engine.paramsOf('load')).toEqual([]);
    expect(handedBack(await reload(after))).toEqual([]);
  });

  it('hands back a question whose mention waited for a confirmation', async () => {
    const chat = await show({ readMention: () => new Promise(() => undefined) });
    chat.box.attach([image]);
    void chat.send('Read @.env');
    await chat.receive({ kind: 'dismissNotice' });
    const after = await reload(chat);
    expect([handedBack(after), after.box.attachments]).toEqual([['Read @.env'], [image]]);
  });

  it('does not hand back a question whose reply was to be regenerated', async () => {
    const chat = await show();
    await chat.send('Hello');
    await chat.selectModel('/gone.gguf');
    await chat.receive({ kind: 'retry' });
    expect(await filesOf(chat)).toEqual([]);
  });

  it('keeps what was attached before the page had loaded, rather than an older copy', async () => {
    const { chat } = await withAttached(file('a.py', 'stale'), image);
    const after = await reload(chat, ({ box }) => box.attach([file('a.py', 'fresh')]));
    expect((await reload(after)).box.attachments).toEqual([image, file('a.py', 'fresh')]);
  });

  it('drops what is private or has been excluded since, and says so', async () => {
    const secret = { ...file('.env', 'hunter2'), isPrivate: true };
    const { chat, path } = await withAttached(secret, file('notes.py', 'swordfish'), image);
    expect(await readFile(path, 'utf8')).not.toContain('hunter2');
    const after = await reload(chat, ({ editor }) =>
      editor.findExcluded.mockImplementation(async ([{ attachments }]) => [attachments[1]]),
    );
    expect(after.box.attachments).toEqual([image]);
    expect(after.state().notice?.text).toContain('exclude .env and notes.py');
    expect(await readFile((await filesOf(after))[0], 'utf8')).not.toContain('swordfish');
  });
});

describe("a draft's file", () => {
  it('is neither read nor changed by another window', async () => {
    const { chat } = await withAttached(file('a.py'));
    const other = await show({ drafts: chat.drafts, windowId: 'second' });
    other.box.attach([file('b.py')]);
    expect((await other.send('Hello')).turns[0].attachments).toMatchObject([{ name: 'b.py' }]);
    await other.keeper.flush();
    expect((await reload(chat)).box.attachments).toEqual([file('a.py')]);
  });

  it('goes once the question is asked', async () => {
    const { chat } = await withAttached(file('a.py'));
    await chat.send('Hello');
    expect(await filesOf(chat)).toEqual([]);
  });

  it('stays however old it is, while what a killed write left goes', async () => {
    const { chat, path } = await withAttached(image);
    await writeFile(`${path}.1.unfinished`, '{');
    for (const old of await filesOf(chat)) await utimes(old, 0, 0);
    expect(await filesOf(await show({ drafts: chat.drafts, windowId: 'second' }))).toEqual([path]);
    expect((await reload(chat)).box.attachments).toEqual([image]);
  });

  it('of format 1 opens whole', async () => {
    const { chat, path } = await withAttached(image);
    await copyFile(join(import.meta.dirname, '../draft-1.json'), path);
    const { question, attachments } = JSON.parse(await readFile(path, 'utf8'));
    const after = await reload(chat);
    expect([handedBack(after), after.box.attachments]).toEqual([[question], attachments.slice(0, 2)]);
  });

  it('of a later release is left as it is', async () => {
    const { chat, path } = await withAttached(image);
    await writeFile(path, '{"version": 2}');
    const after = await reload(chat);
    expect(after.state().notice?.text).toMatch(/has format 2.*Update Shardscope/);
    after.box.attach([file('a.py')]);
    expect((await after.send('Hello')).turns).toMatchObject([{ reply: 'Hi.' }]);
    expect([await filesOf(after), await readFile(path, 'utf8')]).toEqual([[path], '{"version": 2}']);
  });

  it('that is damaged is set aside, and the panel says where', async () => {
    const { chat, path } = await withAttached(image);
    await writeFile(path, '{"version": 1, "quest');
    const after = await reload(chat);
    const [aside] = await filesOf(after);
    expect(after.state().notice?.text).toContain(`set aside as ${aside}`);
  });

  it('that cannot be written says so, and is written at the reload if there is room by then', async () => {
    const chat = await show();
    await chat.keeper.flush();
    const write = vi.spyOn(DraftFile.prototype, 'write');
    onTestFinished(() => write.mockRestore());
    write.mockRejectedValueOnce(Object.assign(new Error('no space left on device'), { code: 'ENOSPC' }));
    chat.box.attach([image]);
    await chat.keeper.flush();
    expect(chat.state().notice?.text).toMatch(/reload would lose.*is full\. Make room/);
    expect((await reload(chat)).box.attachments).toEqual([image]);
  });
});
