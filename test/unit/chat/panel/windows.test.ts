import { describe, expect, it } from 'vitest';
import { writeUntilCancelled } from '../../../support/scripted-engine';
import { chatWith, exportOf, reopen, shownBy, titlesOf, type Chat } from './open-chat';

async function twoWindows(): Promise<{ first: Chat; second: Chat; id: string }> {
  const first = await chatWith('Hello');
  const second = await reopen(first);
  return { first, second, id: first.history.openId! };
}

async function sendAndSave(chat: Chat, question: string): Promise<void> {
  await chat.send(question);
  await chat.search();
}

describe('a window that is behind', () => {
  it.each([
    ['by its command', (chat: Chat) => chat.controller.exportOpen()],
    ['from the history', (chat: Chat) => chat.receive({ kind: 'export', id: chat.history.openId! })],
  ])("exports the other's messages too, %s", async (_, exportIn) => {
    const { first, second } = await twoWindows();
    await sendAndSave(first, 'Ahead');
    await exportIn(second);
    expect(second.editor.saveMarkdown).toHaveBeenCalledWith('Hello', expect.stringMatching(/Hello.*Ahead/s));
  });

  it('catches up without a word, and its model then reads those messages', async () => {
    const { first, second } = await twoWindows();
    await sendAndSave(first, 'Ahead');
    await second.history.catchUp();
    expect([shownBy(second), second.state().notice]).toEqual([['Hello: Hi.', 'Ahead: Hi.'], null]);
    await second.send('Next');
    expect(second.prompt()).toHaveLength(5);
  });

  it("goes on in another version of the same conversation, and says where the other's is", async () => {
    const { first, second } = await twoWindows();
    await sendAndSave(first, 'Left');
    await sendAndSave(second, 'Right');
    expect(await titlesOf(second)).toEqual(['Hello']);
    expect(second.state()).toMatchObject({
      turns: [{}, { question: 'Right', versions: { question: { index: 1, count: 2 } } }],
      notice: { text: expect.stringMatching(/^Another window.*versions\.$/) },
    });
    for (const chat of [first, second]) expect(await exportOf(chat)).toMatch(/Left.*Right|Right.*Left/s);
    expect(shownBy(first)).toEqual(['Hello: Hi.', 'Left: Hi.']);
  });

  it('keeps a waiting question after the messages that it was asked after', async () => {
    const { first, second } = await twoWindows();
    await second.selectModel('/gone.gguf');
    await second.send('Waiting');
    await sendAndSave(first, 'Ahead');
    await second.history.catchUp();
    await second.selectModel('/tiny.gguf');
    expect(second.prompt().map(({ content }) => content)).toEqual(['Hello', 'Hi.', 'Waiting']);
  });

  it('does not put a reply back to the state in which it read it', async () => {
    const first = await chatWith();
    first.engine.script.generate = writeUntilCancelled('Once');
    await first.send('A story');
    const second = await reopen(first);
    await first.receive({ kind: 'stop' });
    await first.search();
    await sendAndSave(second, 'Next');
    for (const chat of [second, await reopen(second)]) expect(shownBy(chat)).toEqual(['A story: Once', 'Next: Hi.']);
  });

  it('keeps the reply that it is writing last, though the other has gone on from it', async () => {
    const first = await chatWith();
    first.engine.script.generate = writeUntilCancelled('Once');
    await first.send('A story');
    await sendAndSave(await reopen(first), 'Next');
    await first.history.catchUp();
    expect(first.state().turns).toMatchObject([{ question: 'A story', isFinished: false }]);
    await first.receive({ kind: 'stop' });
    expect(shownBy(first)).toEqual(['A story: Once', 'Next: Hi.']);
  });
});

describe('a conversation that another window has deleted', () => {
  it('is saved again under its title if the user goes on, and they are told', async () => {
    const first = await chatWith('Hello');
    const [{ id }] = (await first.search()).conversations;
    await first.receive({ kind: 'rename', id, title: 'Greetings' });
    await (await reopen(first)).receive({ kind: 'delete', id });
    await sendAndSave(first, 'Again');
    expect(first.state().notice?.text).toMatch(
      /^This conversation was deleted in another window.*so it is saved again/,
    );
    expect((await first.search()).conversations).toMatchObject([{ title: 'Greetings', messages: 4 }]);
  });

  it('is said to be so when the window catches up, and can still be exported', async () => {
    const { first, second, id } = await twoWindows();
    await first.receive({ kind: 'delete', id });
    await second.history.catchUp();
    expect(second.state().notice?.text).toMatch(/deleted in another window\. If you go on/);
    expect([await exportOf(second), await titlesOf(second)]).toEqual([expect.stringContaining('Hi.'), []]);
  });

  it('does not come back because a reply ends, or because of paging', async () => {
    const { first, second, id } = await twoWindows();
    second.engine.script.generate = writeUntilCancelled('Once');
    await second.receive({ kind: 'resend', turn: 0, text: 'A story', kept: [] });
    await second.search();
    await first.receive({ kind: 'delete', id });
    await second.receive({ kind: 'stop' });
    await second.search();
    expect(second.state().notice?.text).toMatch(/deleted in another window/);
    await second.receive({ kind: 'showVersion', turn: 0, message: 'question', index: 0 });
    expect(await titlesOf(second)).toEqual([]);
  });
});
