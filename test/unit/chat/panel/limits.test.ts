import { describe, expect, it } from 'vitest';
import type { Attachment } from '../../../../extension/chat/turn';
import { fromChatSchema } from '../../../../extension/protocol/chat-view';
import { writeUntilCancelled } from '../../../support/scripted-engine';
import { openChat } from './open-chat';

const file = (name: string, text = 'pass'): Attachment => ({ kind: 'file', name, language: '', text });
const files = (count: number, text?: string) => Array.from({ length: count }, (_, at) => file(`${at}.py`, text));
const million = 'x'.repeat(1_000_000);

describe('the message box', () => {
  const photo = 'A'.repeat(40 * 2 ** 20);
  const photos = (count: number): Attachment[] => Array(count).fill({ kind: 'image', name: 'a.png', data: photo });

  it.each([
    ['files', files(100), /can have 100 attachments\. Attach fewer/],
    ['text', files(8, million), /8,000,004 characters, and the limit is 8,000,000\. Attach fewer/],
  ])('takes %s up to the limit, and keeps them when it refuses more', (_, attachments, refusal) => {
    const { box } = openChat();
    box.attach(attachments);
    expect(() => box.attach([file('more.py')])).toThrow(refusal);
    expect(box.attachments).toHaveLength(attachments.length);
  });

  it('refuses more images than the engine takes', () => {
    expect(() => openChat().box.attach(photos(9))).toThrow(/270 MiB of images, and the limit is 256 MiB/);
  });
});

describe('a question comes back as it was', () => {
  const expectBack = (chat: ReturnType<typeof openChat>, text: string, refusal: RegExp, attachments: number) => {
    expect(chat.state().notice?.text).toMatch(refusal);
    expect(chat.state().attachments).toHaveLength(attachments);
    expect(chat.posted).toContainEqual({ kind: 'draft', text });
  };

  it('if it mentions too many files', async () => {
    const chat = openChat({ readMention: async (name) => file(name) });
    chat.box.attach(files(99));
    await chat.send('See @a.py and @b.py');
    expectBack(chat, 'See @a.py and @b.py', /can have 100 attachments/, 99);
    expect(chat.engine.paramsOf('load')).toEqual([]);
  });

  it('if the conversation is full, and a new chat takes it', async () => {
    const chat = openChat();
    chat.box.attach(files(7, million));
    await chat.send('Read these');
    chat.box.attach([file('last.py', million)]);
    await chat.send('And this');
    expectBack(chat, 'And this', /would have 8,000,021 characters.*start a new chat/, 1);
    await chat.controller.startNew();
    expect((await chat.send('And this')).turns).toMatchObject([{ attachments: [{ name: 'last.py' }], reply: 'Hi.' }]);
  });

  it("if the editor's menu asks it during a reply", async () => {
    const chat = openChat();
    chat.engine.script.generate = writeUntilCancelled('Once');
    await chat.send('A story');
    await chat.controller.ask({ question: 'Explain', attachments: files(1) });
    expectBack(chat, 'Explain', /Another question came first/, 1);
  });
});

describe('a message from the page', () => {
  it.each([
    { kind: 'send', text: `${million}x` },
    { kind: 'setting', name: 'systemPrompt', value: `${million}x` },
    { kind: 'setting', name: 'model', value: '/theirs.gguf' },
    { kind: 'command', command: 'workbench.action.terminal.new' },
    { kind: 'delete', id: '../notes' },
    { kind: 'search', query: million },
    { kind: 'copy', text: million.repeat(9) },
    { kind: 'attachImage', name: 'a.png', bytes: 1, data: million.repeat(45) },
    { kind: 'detach', attachment: -1 },
  ])('is dropped if it is out of bounds: $kind', (message) => {
    expect(fromChatSchema.safeParse(message).success).toBe(false);
  });

  it('may have the longest question and the largest image', () => {
    const data = Buffer.alloc(32 * 2 ** 20).toString('base64');
    expect(fromChatSchema.safeParse({ kind: 'attachImage', name: 'a.png', bytes: 1, data }).success).toBe(true);
    expect(fromChatSchema.safeParse({ kind: 'send', text: million }).success).toBe(true);
  });
});
