import { createReadStream, createWriteStream, rmSync } from 'node:fs';
import { access, chmod, constants, lstat, mkdtemp, realpath, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { codeOf, messageOf } from '../errors/errors';
import { UsageError } from '../errors/usage-error';
import { moveIntoPlace } from '../platform/replace-file';

export const endingSignals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** These lead to what the caller has open, which would not see a new file of the same name. */
const namesOfOpenFiles = /^\/(dev\/(std|fd\/)|proc\/)/;

/**
 * Has `write` fill a new file, which then takes the place of `out`, so that a failure leaves the old one.
 * What cannot be replaced, such as a pipe, gets a copy.
 */
export async function writeOutputFile<Result>(out: string, write: (path: string) => Promise<Result>): Promise<Result> {
  const refuse = (error: unknown): never => {
    throw new UsageError(`${out} cannot be written (${messageOf(error)}). Make room, or choose another path.`);
  };
  const target = await findReplaceable(out).catch(() => undefined);
  const folder = await (target ? mkdtemp(join(dirname(target), '.shardscope-')).catch(refuse) : temporaryFolder());
  return removingAfter(folder, async () => {
    const fresh = join(folder, 'output');
    const result = await write(fresh);
    await (target ? replace(target, fresh) : copy(fresh, out)).catch(refuse);
    return result;
  });
}

async function findReplaceable(out: string): Promise<string | undefined> {
  if (namesOfOpenFiles.test(resolve(out))) return undefined;
  const exists = await lstat(out).catch(() => undefined);
  const path = exists ? await realpath(out) : resolve(out);
  await access(dirname(path), constants.W_OK);
  if (!exists) return path;
  await access(path, constants.W_OK);
  return (await stat(path)).isFile() ? path : undefined;
}

function temporaryFolder(): Promise<string> {
  return mkdtemp(join(resolve(tmpdir()), 'shardscope-')).catch((error: unknown) => {
    throw new UsageError(
      `No temporary file can be made in ${tmpdir()} (${messageOf(error)}). Make room, or set TMPDIR to another folder.`,
    );
  });
}

async function replace(target: string, fresh: string): Promise<void> {
  const old = await stat(target).catch(() => undefined);
  // Some file systems have no modes.
  if (old) await chmod(fresh, old.mode).catch(() => undefined);
  await moveIntoPlace(fresh, target);
}

async function copy(fresh: string, out: string): Promise<void> {
  await pipeline(createReadStream(fresh), createWriteStream(out)).catch((error: unknown) => {
    // A reader that has seen enough is no failure.
    if (codeOf(error) !== 'EPIPE') throw error;
  });
}

/** Also after Ctrl+C, which runs no `finally`. */
async function removingAfter<Result>(folder: string, work: () => Promise<Result>): Promise<Result> {
  const remove = (): void => {
    for (const signal of endingSignals) process.off(signal, removeAndEnd);
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  };
  const removeAndEnd = (signal: NodeJS.Signals): void => {
    remove();
    process.kill(process.pid, signal);
  };
  for (const signal of endingSignals) process.on(signal, removeAndEnd);
  return work().finally(remove);
}
