import { describe, expect, it } from 'vitest';
import type { MessageKind } from '../../../extension/protocol/chat-view';
import { button, chat, expectPosted, open, press, show, textOf, turn, unfinished, writing } from './fixture';

/** A turn whose question or reply is one of three versions. */
function version(message: MessageKind, index: number, reply = `Reply ${index}`) {
  const plain = turn(reply);
  return { ...plain, versions: { ...plain.versions, [message]: { index, count: 3 } } };
}

const others = (count: number) => Array.from({ length: count }, () => turn('Line\n\n'.repeat(5)));
const expectFocusOn = (label: string) =>
  expect.poll(() => chat.page.locator(':focus').getAttribute('aria-label')).toBe(label);

describe('the pager', () => {
  it('goes through the versions by keyboard, keeps the focus, and tells a screen reader where it is', async () => {
    await open({ turns: [turn('Alone'), unfinished()], activity: writing });
    await show({ keptTurns: 1, turns: [version('reply', 2)] });
    await textOf('.pager').toEqual([expect.stringContaining('3/3')]);
    await press('Alt+ArrowUp', 'Tab', 'Enter');
    await expectPosted({ kind: 'showVersion', turn: 1, message: 'reply', index: 1 });

    // With turns after it, this version is in another part of the page.
    await show({ keptTurns: 1, turns: [version('reply', 1), turn('Later')] });
    await expectFocusOn('Previous version of the reply');
    await textOf('.transcript [aria-live], [role=status]').toEqual(['This reply: version 2 of 3', 'Reply 2']);
    await press('ArrowRight');
    await expectPosted({ kind: 'showVersion', turn: 1, message: 'reply', index: 2 });

    await show({ keptTurns: 1, turns: [version('reply', 2)] });
    await expectFocusOn('Next version of the reply');
    expect(await chat.page.getByRole('group', { name: 'version 3 of 3' }).ariaSnapshot()).toContain(
      'button "Next version of the reply" [disabled]',
    );
    await press('Enter', 'ArrowRight', 'ArrowLeft');
    await expect.poll(() => chat.received.map((message) => 'index' in message && message.index)).toEqual([1, 2, 1]);
  });

  it('stays under the pointer, however long the other version is', async () => {
    await open({ turns: [...others(4), version('question', 2)] });
    const previous = button('Previous version of the question');
    const { y } = (await previous.boundingBox())!;
    await previous.click();
    await expectPosted({ kind: 'showVersion', turn: 4, message: 'question', index: 1 });
    await show({ keptTurns: 4, turns: [version('question', 1), ...others(30)] });
    await expectFocusOn('Previous version of the question');
    expect((await previous.boundingBox())!.y).toBeCloseTo(y, -0.5);
  });

  it('stays in a long conversation, whose oldest turns a shorter version has brought into view', async () => {
    await open({ turns: others(50) });
    await show({ keptTurns: 15, turns: [version('question', 2)] });
    await show({ keptTurns: 15, turns: [version('question', 1), ...others(40)] });
    await textOf('.pager').toEqual([expect.stringContaining('2/3')]);
  });

  it('is disabled while a reply is written or a question is edited', async () => {
    const isDisabled = () => expect.poll(() => button('Previous version').isDisabled());
    await open({ turns: [version('reply', 1), unfinished()], activity: writing });
    await isDisabled().toBe(true);
    await show({ keptTurns: 1, turns: [turn('Done')] });
    await isDisabled().toBe(false);
    await press('ArrowUp');
    await isDisabled().toBe(true);
  });
});
