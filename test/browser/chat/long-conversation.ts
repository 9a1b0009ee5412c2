import { describe, expect, it } from 'vitest';
import { chat, open, textOf, turn, unfinished, writing } from './fixture';

const earlier = (count: number) =>
  Array.from({ length: count }, (_, index) => turn(`Reply ${index}:\n\n\`\`\`js\nconst a = ${index};\n\`\`\``));

const pieces = ['Here ', 'is **how**', ':\n\n```js\n', ...Array<string>(12).fill('a += 1;\n'), '```\n\n', 'Done.'];

/** Streams a reply, a piece to a frame. Gives how many functions the page called, and how many boxes it laid out. */
async function workOfStreaming(): Promise<{ calls: number; boxes: number }> {
  const { page } = chat;
  const [browser, profiler] = [page.context().browser()!, await page.context().newCDPSession(page)];
  await profiler.send('Profiler.enable');
  await profiler.send('Profiler.startPreciseCoverage', { callCount: true });
  await browser.startTracing(page, { categories: ['devtools.timeline'] });
  for (const text of pieces) {
    await chat.send({ kind: 'text', text });
    await page.evaluate('new Promise(requestAnimationFrame)');
  }
  const { traceEvents } = JSON.parse(String(await browser.stopTracing())) as {
    traceEvents: { name: string; args: { beginData?: { dirtyObjects: number } } }[];
  };
  const { result } = await profiler.send('Profiler.takePreciseCoverage');
  await profiler.detach();

  const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 0);
  const functions = result.filter(({ url }) => url.endsWith('chat.js')).flatMap((script) => script.functions);
  return {
    calls: sum(functions.map(({ ranges }) => ranges[0].count)),
    boxes: sum(traceEvents.map(({ name, args }) => (name === 'Layout' && args.beginData?.dirtyObjects) || 0)),
  };
}

describe('a conversation of 500 messages', () => {
  it('opens at its end, and shows earlier messages on the way up without moving', async () => {
    await open({ turns: earlier(250) });
    expect(await chat.page.locator('.reply').count()).toBe(21);
    const oldest = await chat.page.locator('.reply').first().elementHandle();
    const top = await oldest!.evaluate((reply) => {
      reply.closest('.transcript')!.scrollTop = 0;
      return reply.getBoundingClientRect().top;
    });
    await expect.poll(() => chat.page.locator('.reply').count()).toBe(41);
    expect((await oldest!.boundingBox())!.y).toBeCloseTo(top, -0.5);
  });

  it('takes no more work to stream than a new one, even with all of it shown', async () => {
    // What scrolls under the pointer is laid out again.
    await chat.page.mouse.move(0, 0);
    const measure = async (count: number) => {
      await open({ turns: [...earlier(count), unfinished()], activity: writing });
      const backlog = chat.page.locator('.backlog');
      while ((await backlog.count()) > 0) await backlog.dispatchEvent('click');
      await chat.page.getByRole('log').evaluate((log) => (log.scrollTop = log.scrollHeight));
      expect(await chat.page.locator('.reply').count()).toBe(count + 1);
      const work = await workOfStreaming();
      await textOf('.transcript > .reply p').toEqual(['Here is how:', 'Done.']);
      return work;
    };
    // In this order, no measurement includes compiling the language's grammar.
    const [long, fresh] = [await measure(249), await measure(0)];
    console.log('Streaming in a new conversation, and in one of 500 messages:', fresh, long);
    expect(Math.min(fresh.calls, fresh.boxes)).toBeGreaterThan(pieces.length);
    expect(long.calls).toBeLessThan(1.05 * fresh.calls);
    expect(long.boxes).toBeLessThan(1.05 * fresh.boxes);
  });
});
