import { describe, expect, it } from 'vitest';
import type { TextAttachment } from '../../../../extension/chat/turn';
import { InputError } from '../../../../extension/errors/errors';
import type { FromChat } from '../../../../extension/protocol/chat-view';
import { modelInfo } from '../../../support/scripted-engine';
import { worded } from '../../../support/worded';
import { openChat } from './open-chat';

const file = (name: string, text = 'pass'): TextAttachment => ({ kind: 'file', name, language: 'python', text });
const png = 'iVBORw0KGgoAAAA=';
const paste = (data: string, bytes = 11): FromChat => ({ kind: 'attachImage', name: 'shot.png', bytes, data });

describe('a mention', () => {
  it('attaches its file once, as it is when the question is sent', async () => {
    const chat = openChat({ readMention: async (name) => file(name, 'fresh') });
    chat.box.attach([file('a.py', 'stale')]);
    const state = await chat.send('Is @a.py right? See @a.py.');
    expect(chat.prompt()[0].content).toBe('File a.py:\n```python\nfresh\n```\n\nIs @a.py right? See @a.py.');
    expect(state).toMatchObject({ attachments: [], turns: [{ attachments: [{ name: 'a.py' }] }] });
  });

  it('of no file stays text, which is said if it looks like a file', async () => {
    const chat = openChat();
    expect((await chat.send('Ask @sam')).notice).toBeNull();
    expect((await chat.send('Read @mian.py')).notice?.text).toMatch(/no such file: @mian\.py/);
    expect(chat.prompt().at(-1)?.content).toBe('Read @mian.py');
  });

  it.each([
    ['is declined', async () => 'declined' as const, undefined],
    ['cannot be read', () => Promise.reject(new InputError(worded('It is too large.'))), 'It is too large.'],
  ])('that %s sends nothing and loses nothing', async (_, readMention, notice) => {
    const chat = openChat({ readMention });
    chat.box.attach([file('a.py')]);
    const state = await chat.send('Read @.env');
    expect(state).toMatchObject({ turns: [], attachments: [{ name: 'a.py' }] });
    expect(state.notice?.text).toBe(notice);
    expect(chat.posted).toContainEqual({ kind: 'draft', text: 'Read @.env' });
  });
});

describe('a selection', () => {
  it('takes the place of itself, and not of another on its line', () => {
    const { box } = openChat();
    const at = (column: number): TextAttachment => ({
      ...file('a.py:3'),
      kind: 'selection',
      origin: { uri: 'file:///a.py', line: 2, column },
    });
    for (const column of [0, 8, 8]) box.attach([at(column)]);
    expect(box.attachments).toEqual([at(0), at(8)]);
  });
});

describe('a file that is excluded after it was attached', () => {
  it('is in no later prompt and no export', async () => {
    const chat = openChat();
    const notes = file('notes.py', 'hunter2');
    chat.box.attach([notes, file('a.py', 'harmless')]);
    await chat.send('Read these');
    chat.editor.findExcluded.mockResolvedValue([notes]);
    const { notice, turns } = await chat.send('And now? See @gone.py');
    expect(notice?.text).toMatch(/no such file.*\n.*now exclude notes\.py/);
    expect(turns[1].notes).toEqual([expect.stringContaining('did not see notes.py')]);
    await chat.controller.exportOpen();
    for (const text of [chat.prompt()[0].content, chat.editor.saveMarkdown.mock.calls[0][1]]) {
      expect(text).toContain('harmless');
      expect(text).not.toContain('hunter2');
    }
  });
});

describe('an image', () => {
  it('goes to a model that can see', async () => {
    const chat = openChat();
    chat.engine.script.load = () => modelInfo({ vision: true });
    expect((await chat.receive(paste(png))).attachments).toMatchObject([{ preview: `data:image/png;base64,${png}` }]);
    await chat.send('What is this?');
    expect(chat.prompt()).toEqual([{ role: 'user', content: 'What is this?', images: [{ data: png }] }]);
  });

  it('holds the question at a model that cannot, and comes back with it', async () => {
    const chat = openChat();
    await chat.receive(paste(png));
    const text = 'Tiny cannot read shot.png. This model has no projector.';
    expect(await chat.send('What is this?')).toMatchObject({ setup: { kind: 'problem', text }, attachments: [] });
    expect((await chat.receive({ kind: 'stop' })).attachments).toMatchObject([{ name: 'shot.png' }]);
    expect(chat.engine.paramsOf('generate')).toEqual([]);
  });

  it('from earlier is only named to such a model, and the reply says so', async () => {
    const chat = openChat();
    chat.engine.script.load = ({ config }) => modelInfo(config.model === '/tiny.gguf' ? { vision: true } : {});
    await chat.receive(paste(png));
    await chat.send('What is this?');
    await chat.selectModel('/blind.gguf');
    expect((await chat.send('Sure?')).turns[1].notes).toEqual([expect.stringContaining('did not see shot.png')]);
    expect(chat.prompt()[0]).toEqual({ role: 'user', content: 'Image shot.png is not available.\n\nWhat is this?' });
  });

  it.each([
    [paste('UklGRg=='), /shot\.png is not a PNG, JPEG, GIF or BMP/],
    [paste('', 2 ** 26), /shot\.png is 64 MiB, and the limit is 32 MiB/],
  ])('that is damaged or huge is refused by name', async (message, text) => {
    expect(await openChat().receive(message)).toMatchObject({
      attachments: [],
      notice: { kind: 'error', text: expect.stringMatching(text) },
    });
  });
});

describe('an edited question', () => {
  it('keeps only the attachments that were left on it', async () => {
    const chat = openChat();
    chat.box.attach([file('a.py'), file('b.py')]);
    await chat.send('Compare');
    const { turns } = await chat.receive({ kind: 'resend', turn: 0, text: 'Explain', kept: [1] });
    expect(turns).toMatchObject([{ question: 'Explain', attachments: [{ name: 'b.py' }] }]);
    expect(chat.prompt()).toEqual([{ role: 'user', content: 'File b.py:\n```python\npass\n```\n\nExplain' }]);
  });
});
