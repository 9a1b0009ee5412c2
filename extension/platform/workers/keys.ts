// A worker lets in only clients that have its key. Each user has one key for the workers that they start on this
// machine, and a copy of those of the other workers that they use. Every key is a file that only its user can read.

import { createHash, randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf, InputError, messageOf } from '../../errors/errors';
import { withLock } from '../lock';
import { userDataFolder } from '../paths';
import { writeAtomically } from '../replace-file';

/** The digit is the version of the format. */
const keyForm = /^shardscope1-[\da-f]{48}$/;
const ownName = 'own';

const folder = (): string => join(userDataFolder(), 'worker-keys');

/** How a worker's challenge names its key. */
const idOf = (key: string): string => createHash('sha256').update(key).digest('hex').slice(0, 16);

/** Made at its first use, or if `isRenewed`. */
export function ownWorkerKey({ isRenewed = false } = {}): Promise<string> {
  return changingKeys(async () => {
    const known = isRenewed ? undefined : await readKey(ownName);
    if (!known && !isRenewed && existsSync(join(folder(), ownName))) {
      throw new InputError({ code: 'workerKeyDamaged', path: folder() });
    }
    const key = known ?? `shardscope1-${randomBytes(24).toString('hex')}`;
    if (!known) await writeKey(ownName, key);
    return key;
  });
}

export async function addWorkerKey(text: string): Promise<void> {
  if (!isWorkerKey(text)) throw new InputError({ code: 'notAWorkerKey' });
  const key = text.trim();
  await changingKeys(() => writeKey(idOf(key), key));
}

export const isWorkerKey = (text: string): boolean => keyForm.test(text.trim());

/** `id` is in hexadecimal. */
export async function findWorkerKey(id: string): Promise<string | undefined> {
  const keys = await Promise.all([ownName, id].map(readKey));
  return keys.find((key) => key && idOf(key) === id);
}

/** Undefined also if the file is damaged, since an empty or short key must never guard a worker. */
async function readKey(name: string): Promise<string | undefined> {
  const text = await readFile(join(folder(), name), 'utf8').catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') return '';
    throw unusableFolder(error);
  });
  return isWorkerKey(text) ? text.trim() : undefined;
}

const writeKey = (name: string, key: string): Promise<void> => writeAtomically(join(folder(), name), `${key}\n`);

/** Two workers that start at once must end up with the same key. */
async function changingKeys<Result>(change: () => Promise<Result>): Promise<Result> {
  try {
    await mkdir(folder(), { recursive: true, mode: 0o700 });
    return await withLock(join(folder(), ownName), change);
  } catch (error) {
    throw error instanceof InputError ? error : unusableFolder(error);
  }
}

const unusableFolder = (cause: unknown): InputError =>
  new InputError({ code: 'workerKeysNotKept', path: folder(), cause: messageOf(cause) });
