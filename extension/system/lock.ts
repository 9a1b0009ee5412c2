import { mkdir, rm, stat, utimes } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import { codeOf } from '../protocol/errors';

/**
 * Runs `work` while no other process does so under the same `path`. The lock is a folder, which its holder keeps
 * touching, so that of a killed process lapses. So does that of a suspended one: the lock saves work, and what
 * keeps files sound is that they are checked, then renamed into place.
 */
export async function withLock<Result>(
  path: string,
  work: () => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  while (!(await tryToLock(path))) await setTimeout(pollMilliseconds, undefined, { signal });
  const heartbeat = setInterval(() => {
    utimes(path, new Date(), new Date()).catch(() => undefined);
  }, lapseMilliseconds / 10);
  try {
    return await work();
  } finally {
    clearInterval(heartbeat);
    await rm(path, { recursive: true, force: true });
  }
}

const pollMilliseconds = 200;
const lapseMilliseconds = 10_000;

async function tryToLock(path: string): Promise<boolean> {
  try {
    await mkdir(path);
    return true;
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
  const touched = (await stat(path).catch(() => undefined))?.mtimeMs ?? Date.now();
  if (Math.abs(Date.now() - touched) > lapseMilliseconds) await rm(path, { recursive: true, force: true });
  return false;
}
