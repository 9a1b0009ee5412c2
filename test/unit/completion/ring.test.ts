import { describe, expect, it } from 'vitest';
import { chunkOf, Ring } from '../../../extension/completion/ring';
import { countTokens, cursorIn, numberedLines } from './scene';

const chunk = (name: string, firstLine = 0, path = `${name}.ts`) =>
  chunkOf(cursorIn(`▮${numberedLines(100, name)}`, path).document, firstLine);

async function ringOf(tokens: number, ...chunks) {
  const ring = new Ring();
  for (const offered of chunks) ring.offer(offered);
  await ring.admit(tokens, countTokens);
  return ring;
}

describe('the ring', () => {
  it('changes only when chunks are let in, and then the oldest leave', async () => {
    const ring = await ringOf(250, chunk('a'), chunk('b'));
    ring.offer(chunk('c'));
    expect(ring.chunks).toEqual([chunk('a'), chunk('b')]);
    await ring.admit(250, countTokens);
    expect([ring.chunks, ring.hasWaiting]).toEqual([[chunk('b'), chunk('c')], false]);
  });

  it('takes no text twice, and newer text of the same lines replaces the older', async () => {
    const ring = await ringOf(1000, chunk('a'), chunk('b'));
    ring.offer(chunk('a'));
    expect(ring.hasWaiting).toBe(false);
    ring.offer(chunk('edited', 5, 'a.ts'));
    await ring.admit(1000, countTokens);
    expect(ring.chunks).toEqual([chunk('b'), chunk('edited', 5, 'a.ts')]);
  });

  it('does not let in what was forgotten while it counted', async () => {
    const ring = new Ring();
    ring.offer(chunk('secret'));
    const admitting = ring.admit(1000, countTokens);
    ring.forget(({ path }) => path === 'secret.ts');
    await admitting;
    expect(ring.all).toEqual([]);
  });

  it('has no use for a line of a megabyte', () => {
    const ring = new Ring();
    ring.offer(chunkOf(cursorIn(`▮${'a'.repeat(2 ** 20)}`).document, 0));
    expect(ring.all).toEqual([]);
  });
});
