// What the starter model and `pull` share: from a repository's files to a model on disk.

import { mkdir, statfs } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { sum } from '../base/numbers';
import { formatBytes } from '../base/bytes';
import { codeOf, InputError, messageOf } from '../errors/errors';
import { withLock } from '../platform/lock';
import { moveIntoPlace } from '../platform/replace-file';
import { bytesPresent, download, type RemoteFile } from './hub/download';
import { type HubAccess, type HubFile, listRepository } from './hub/repository';
import { checkSize } from './import/checkpoint-json';
import { importCheckpoint, isCheckpointFile, settingsFiles } from './import/import-checkpoint';

export interface FetchProgress {
  stage: 'downloading' | 'converting' | 'unpacking';
  repository: string;
  doneBytes: number;
  totalBytes: number;
  /** Trouble that does not end the work, such as a wait before another attempt. */
  notice?: string;
}

/** Cancelling rejects with the signal's reason, and keeps what was downloaded for the next call. */
export interface FetchOptions extends Pick<HubAccess, 'signal' | 'token'> {
  onProgress?: (progress: FetchProgress) => void;
  /** By default the models folder. */
  folder?: string;
}

export interface Order extends FetchOptions, Pick<HubAccess, 'revision'> {
  repository: string;
  /** By default a model. */
  of?: 'model' | 'cuda';
}

export const stageNames = { downloading: 'Downloading', converting: 'Converting', unpacking: 'Unpacking' };

/** The text changes at most once a mebibyte. */
export function describeFetch({ stage, repository, doneBytes, totalBytes, notice }: FetchProgress): {
  text: string;
  fraction: number;
} {
  const wholeMebibytes = doneBytes - (doneBytes % 2 ** 20);
  const text = `${stageNames[stage]} ${repository}: ${formatBytes(wholeMebibytes)} of ${formatBytes(totalBytes)}`;
  return { text: notice ?? text, fraction: totalBytes > 0 ? doneBytes / totalBytes : 0 };
}

/** Inside the models folder, so that a finished file is renamed into place and not copied. */
export const workFolderOf = (folder: string, name: string): string =>
  join(folder, '.downloads', name.replace('/', '--'));

/** Runs `work` while no other process fetches the same, and explains a fault of the disk. */
export async function fetchingInto<Result>(
  folder: string,
  name: string,
  work: () => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  try {
    await mkdir(workFolderOf(folder, ''), { recursive: true });
    return await withLock(workFolderOf(folder, name), work, signal);
  } catch (error) {
    signal?.throwIfAborted();
    if (codeOf(error) === undefined) throw error;
    throw new InputError({ code: 'modelNotSaved', path: folder, cause: messageOf(error) }, { cause: error });
  }
}

/** Each file goes by its own name, without the folders that the hub has it in. */
const pathIn = (folder: string, file: RemoteFile): string => join(folder, basename(file.path));

export function listFiles(order: Order): Promise<HubFile[]> {
  const onNotice = (notice: string): void => reporter(order, 'downloading')(0, 0, notice);
  return listRepository(order.repository, { ...order, onNotice });
}

export async function downloadAll(files: RemoteFile[], into: string, order: Order, extraBytes = 0): Promise<void> {
  await checkDiskSpace(into, (await missingBytes(files, into)) + extraBytes, order);
  const totalBytes = sizeOf(files);
  const report = reporter(order, 'downloading');
  let doneBytes = 0;
  for (const file of files) {
    const earlierBytes = doneBytes;
    await download(file, pathIn(into, file), {
      ...order,
      onProgress: (bytes) => report((doneBytes = earlierBytes + bytes), totalBytes),
      onNotice: (notice) => report(doneBytes, totalBytes, notice),
    });
  }
}

/** Downloads the small files of a checkpoint. If not even they fit, the refusal names what the whole needs. */
export async function downloadSettings(files: HubFile[], workFolder: string, order: Order): Promise<void> {
  const settings = files.filter(({ path }) => settingsFiles.includes(path));
  for (const { path, bytes } of settings) checkSize(path, bytes);
  if ((await missingBytes(settings, workFolder)) > (await freeBytes(workFolder))) {
    await checkDiskSpaceToConvert(checkpointAmong(files), workFolder, order);
  }
  await downloadAll(settings, workFolder, {
    ...order,
    onProgress: (progress) => progress.notice && order.onProgress?.(progress),
  });
}

/** Downloads a safetensors checkpoint, and saves it at `path` as GGUF. */
export async function convertCheckpoint(
  files: HubFile[],
  workFolder: string,
  path: string,
  order: Order,
): Promise<void> {
  const checkpoint = checkpointAmong(files);
  await checkDiskSpaceToConvert(checkpoint, workFolder, order);
  await downloadAll(checkpoint, workFolder, order);
  const finished = join(workFolder, basename(path));
  const { repository, signal } = order;
  await importCheckpoint(workFolder, finished, {
    name: basename(repository),
    signal,
    onProgress: reporter(order, 'converting'),
  });
  await moveIntoPlace(finished, path);
}

const checkpointAmong = (files: HubFile[]): HubFile[] =>
  files.filter(({ path }) => !path.includes('/') && isCheckpointFile(path));

/** The result is about as large as the checkpoint, and lies beside it. */
async function checkDiskSpaceToConvert(checkpoint: HubFile[], workFolder: string, order: Order): Promise<void> {
  await checkDiskSpace(workFolder, (await missingBytes(checkpoint, workFolder)) + sizeOf(checkpoint), order);
}

async function missingBytes(files: RemoteFile[], folder: string): Promise<number> {
  return sizeOf(files) - sum(await Promise.all(files.map((file) => bytesPresent(file, pathIn(folder, file)))));
}

/** Makes the folder, since only one that exists can be asked. */
async function freeBytes(folder: string): Promise<number> {
  await mkdir(folder, { recursive: true });
  const { bavail, bsize, blocks } = await statfs(folder);
  // Some network drives report no size at all.
  return blocks === 0 ? Infinity : bavail * bsize;
}

async function checkDiskSpace(folder: string, bytes: number, { repository, of = 'model' }: Order): Promise<void> {
  const free = await freeBytes(folder);
  if (bytes <= free) return;
  throw new InputError({ code: 'diskTooSmall', repository, of, path: folder, neededBytes: bytes, freeBytes: free });
}

const reporter =
  ({ repository, onProgress }: Order, stage: FetchProgress['stage']) =>
  (doneBytes: number, totalBytes: number, notice?: string): void =>
    onProgress?.({ stage, repository, doneBytes, totalBytes, notice });

const sizeOf = (files: RemoteFile[]): number => sum(files.map(({ bytes }) => bytes));
