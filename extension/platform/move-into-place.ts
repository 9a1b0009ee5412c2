import { rename } from 'node:fs/promises';
import { codeOf, InputError } from '../errors/errors';

const patienceMilliseconds = 30_000;
const retryMilliseconds = 100;

/** A rename that waits on Windows, where a virus scanner holds a new file open and so keeps it from being moved. */
export async function moveIntoPlace(from: string, to: string): Promise<void> {
  for (let waited = 0; ; waited += retryMilliseconds) {
    try {
      await rename(from, to);
      return;
    } catch (error) {
      if (!isInUse(error)) throw error;
      if (waited >= patienceMilliseconds) {
        throw new InputError({ code: 'fileInUse', path: to }, { cause: error });
      }
    }
    await new Promise((resolve) => setTimeout(resolve, retryMilliseconds));
  }
}

const isInUse = (error: unknown): boolean =>
  process.platform === 'win32' && ['EPERM', 'EACCES', 'EBUSY'].includes(String(codeOf(error)));
