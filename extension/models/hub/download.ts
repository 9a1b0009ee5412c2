import { createHash } from 'node:crypto';
import { constants, createReadStream } from 'node:fs';
import { open, rm, stat, type FileHandle } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import { formatBytes } from '../../protocol/bytes';
import { InputError } from '../../protocol/errors';
import { moveIntoPlace } from '../move-into-place';
import { BusyError, errorForStatus, headersFor, type HubAccess, type HubFile } from './repository';

export interface DownloadOptions extends HubAccess {
  onProgress?: (doneBytes: number) => void;
}

/** Puts a file at `path` once its hash is right. Goes on from where an earlier call stopped, however that ended. */
export async function download(file: HubFile, path: string, options: DownloadOptions = {}): Promise<void> {
  if (await hasContentOf(file, path, options.signal)) {
    options.onProgress?.(file.bytes);
    return;
  }
  const partial = partialOf(file, path);
  const isResumed = (await sizeOf(partial)) !== undefined;

  const handle = await open(partial, constants.O_WRONLY | constants.O_CREAT);
  await fill(handle, file, options).finally(() => handle.close());
  if (await hasContentOf(file, partial, options.signal)) return moveIntoPlace(partial, path);

  await rm(partial);
  // The fault may lie in what was there before, so one download from the start is still worth trying.
  if (isResumed) return download(file, path, options);
  throw new InputError(`${file.path} arrived damaged: its hash is not the expected one. Try again.`);
}

/** How much of the file an earlier call has left, going by size alone. */
export async function bytesPresent(file: HubFile, path: string): Promise<number> {
  return (await sizeOf(path)) === file.bytes ? file.bytes : ((await sizeOf(partialOf(file, path))) ?? 0);
}

/** The digest in the name keeps a file that has changed on the hub from being continued. */
const partialOf = ({ digest }: HubFile, path: string): string =>
  `${path}.${encodeURIComponent(digest.hex.slice(0, 12))}.partial`;

const fruitlessAttempts = 3;
const retryMilliseconds = 300;

/** Asks again after a dropped connection or a passing fault, for as long as that brings more of the file. */
async function fill(handle: FileHandle, file: HubFile, options: DownloadOptions): Promise<void> {
  let { size } = await handle.stat();
  options.onProgress?.(Math.min(size, file.bytes));
  let busy: BusyError | undefined;
  for (let failures = 0; size < file.bytes;) {
    if (failures === fruitlessAttempts) {
      if (busy) throw busy;
      throw new InputError(
        `The download of ${file.path} broke off at ${formatBytes(size)} of ${formatBytes(file.bytes)}. ` +
          'Check the connection and try again: it will go on from there.',
      );
    }
    await setTimeout(failures * retryMilliseconds, undefined, { signal: options.signal });
    await transfer(handle, file, size, options).catch((error: unknown) => {
      busy = error instanceof BusyError ? error : undefined;
      // Every failure of the network comes out of `fetch` as a TypeError.
      if (!busy && !(error instanceof TypeError)) throw error;
    });
    const before = size;
    ({ size } = await handle.stat());
    failures = size > before ? 0 : failures + 1;
  }
}

async function transfer(handle: FileHandle, file: HubFile, from: number, options: DownloadOptions): Promise<void> {
  const { signal, onProgress } = options;
  // `fetch` drops the token when it is sent on to another host, as it is for every large file.
  const headers = { ...headersFor(options), ...(from > 0 && { range: `bytes=${from}-` }) };
  const response = await fetch(file.url, { signal, headers });
  if (!response.ok || !response.body) {
    await response.body?.cancel();
    throw errorForStatus(response.status, file.repository, options);
  }
  // A server may ignore the range and send everything.
  let position = response.status === 206 ? from : 0;
  for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
    for (let written = 0; written < chunk.length;) {
      written += (await handle.write(chunk, written, chunk.length - written, position + written)).bytesWritten;
    }
    position += chunk.length;
    if (position > file.bytes) return;
    onProgress?.(Math.max(from, position));
  }
}

async function hasContentOf({ bytes, digest }: HubFile, path: string, signal?: AbortSignal): Promise<boolean> {
  if ((await sizeOf(path)) !== bytes) return false;
  const hash = digest.kind === 'git' ? createHash('sha1').update(`blob ${bytes}\0`) : createHash('sha256');
  for await (const chunk of createReadStream(path, { signal, highWaterMark: 2 ** 20 })) hash.update(chunk as Buffer);
  return hash.digest('hex') === digest.hex;
}

async function sizeOf(path: string): Promise<number | undefined> {
  return (await stat(path).catch(() => undefined))?.size;
}
