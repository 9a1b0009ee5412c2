import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { withLock } from '../../../extension/platform/lock';
import { scratchFolder } from '../../support/scratch-folder';

const endedPid = spawnSync(process.execPath, ['--version']).pid;

/** A lock as this process would leave it, but for the holder's name. */
async function leftBehind(rename: (holder: string) => string) {
  const path = join(scratchFolder(), 'lock');
  const [holder] = await withLock(path, async () => readdirSync(path));
  mkdirSync(path);
  writeFileSync(join(path, rename(holder)), '');
  return path;
}

// The clock stands still, so no lock lapses.
beforeEach(() => void vi.useFakeTimers({ toFake: ['Date'] }));
afterEach(() => void vi.useRealTimers());

it('is taken over from a process that has ended, by one waiter at a time', async () => {
  const path = await leftBehind((holder) => holder.replace(/\d+$/, `${endedPid}`));
  const events: string[] = [];
  const work = async () => {
    events.push('in');
    await new Promise((resolve) => setTimeout(resolve, 20));
    events.push('out');
  };
  await Promise.all([1, 2, 3].map(() => withLock(path, work)));
  expect(events.join(' ')).toBe('in out in out in out');
});

it.each([
  ['is running', (holder: string) => holder],
  ['is on another machine', () => `elsewhere@${endedPid}`],
])('is left to a process that %s', async (_, rename) => {
  const work = vi.fn();
  await expect(withLock(await leftBehind(rename), work, AbortSignal.timeout(500))).rejects.toThrow(/abort/);
  expect(work).not.toHaveBeenCalled();
});
