import { randomUUID } from 'node:crypto';
import { mkdir, readdir, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf, messageOf } from '../../errors/errors';
import { unfinishedEnding } from '../../platform/replace-file';

/** Only the user can enter it. */
export async function ensureFolder(folder: string): Promise<void> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
}

export async function unlessAbsent<Result>(pending: Promise<Result>): Promise<Result | undefined> {
  try {
    return await pending;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

export const namesIn = async (folder: string): Promise<string[]> => (await unlessAbsent(readdir(folder))) ?? [];

/** Deletes the unfinished files of killed processes. No write takes an hour. */
export async function sweep(folder: string): Promise<void> {
  for (const name of await namesIn(folder)) {
    const path = join(folder, name);
    const stats = name.endsWith(unfinishedEnding) ? await unlessAbsent(stat(path)) : undefined;
    if (stats?.isFile() && Date.now() - stats.mtimeMs > 3_600_000) await rm(path, { force: true });
  }
}

/** Moves a damaged file out of the way, and returns its new path. */
export async function setAside(path: string): Promise<string> {
  const aside = `${path}.${randomUUID().slice(0, 8)}.damaged`;
  await rename(path, aside);
  return aside;
}

/** Completes "It is not saved, because …", and goes on to the remedy. */
export function describeWriteFailure(error: unknown, folder: string): string {
  return ['ENOSPC', 'EDQUOT'].includes(String(codeOf(error)))
    ? `the disk of ${folder} is full. Make room`
    : `${folder} cannot be written (${messageOf(error)}). Mend that`;
}
