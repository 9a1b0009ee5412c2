import { mkdir, readdir, readlink, rm, stat, unlink, utimes, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { codeOf } from '../errors/errors';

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
  const place = await placeOfProcesses();
  while (!(await tryToLock(path))) {
    if (await isAbandoned(path, place)) await rm(path, { recursive: true, force: true });
    await setTimeout(pollMilliseconds, undefined, { signal });
  }
  const heartbeat = setInterval(() => {
    utimes(path, new Date(), new Date()).catch(() => undefined);
  }, lapseMilliseconds / 10);
  try {
    // A file in it names the holder, so that nobody on this machine need wait for the lapse.
    await writeFile(join(path, `${place}${process.pid}`), '').catch(() => undefined);
    return await work();
  } finally {
    clearInterval(heartbeat);
    await rm(path, { recursive: true, force: true });
  }
}

const pollMilliseconds = 200;
const lapseMilliseconds = 10_000;

/** Where a process id means the same. Another machine or a container may share the folder. */
async function placeOfProcesses(): Promise<string> {
  return `${encodeURIComponent(hostname() + (await readlink('/proc/self/ns/pid').catch(() => '')))}@`;
}

async function tryToLock(path: string): Promise<boolean> {
  try {
    await mkdir(path);
    return true;
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
    return false;
  }
}

async function isAbandoned(path: string, place: string): Promise<boolean> {
  const [holder] = await readdir(path).catch(() => []);
  if (holder?.startsWith(place) && hasEnded(Number(holder.slice(place.length)))) {
    // Only one of those who wait can remove the name, and none can if it is another's lock by now.
    return unlink(join(path, holder)).then(
      () => true,
      () => false,
    );
  }
  const touched = (await stat(path).catch(() => undefined))?.mtimeMs ?? Date.now();
  return Math.abs(Date.now() - touched) > lapseMilliseconds;
}

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'ESRCH';
  }
}
