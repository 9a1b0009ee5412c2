import { mkdirSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, it, vi } from 'vitest';
import { withLock } from '../../../extension/platform/lock';
import { scratchFolder } from '../../support/scratch-folder';

function lockedSince(secondsAgo: number) {
  const path = join(scratchFolder(), 'file');
  const then = Date.now() / 1000 - secondsAgo;
  mkdirSync(`${path}.locked`);
  utimesSync(`${path}.locked`, then, then);
  return path;
}

it('lets in one at a time, and leaves nothing behind', async () => {
  const folder = scratchFolder();
  const events: string[] = [];
  const work = async () => {
    events.push('in');
    await delay(20);
    events.push('out');
  };
  await Promise.all([1, 2, 3].map(() => withLock(join(folder, 'file'), work)));
  expect(events.join(' ')).toBe('in out in out in out');
  expect(readdirSync(folder)).toEqual([]);
});

it('waits for a holder until the wait is cancelled', async () => {
  const work = vi.fn();
  await expect(withLock(lockedSince(0), work, AbortSignal.timeout(500))).rejects.toThrow(/abort/);
  expect(work).not.toHaveBeenCalled();
});

it('takes over from a holder that was killed', async () => {
  expect(await withLock(lockedSince(60), async () => 'done')).toBe('done');
});

it('does not wait for a folder that cannot be written', async () => {
  await expect(withLock(join(scratchFolder(), 'gone/file'), vi.fn())).rejects.toMatchObject({ code: 'ENOENT' });
});
