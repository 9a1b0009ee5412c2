import { mkdir, rename, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { codeOf, InputError, messageOf } from '../protocol/errors';
import { withLock } from '../system/lock';
import { download } from './hub/download';
import { listRepository, RefusedError, type HubFile } from './hub/repository';
import { CheckpointError } from './import/checkpoint-json';
import { importCheckpoint, isCheckpointFile } from './import/import-checkpoint';
import { modelsFolder, usableModel } from './local-models';
import { checkModelFile } from './model-file';

export interface StarterModel {
  path: string;
  repository: string;
  canFillIn: boolean;
  /** The better ones that this call tried first. A reason completes "It was passed over because …". */
  passedOver: { repository: string; reason: string }[];
}

export interface StarterProgress {
  stage: 'downloading' | 'converting';
  repository: string;
  doneBytes: number;
  totalBytes: number;
}

export interface StarterOptions {
  /** Cancelling rejects with the signal's reason, and keeps what was downloaded for the next call. */
  signal?: AbortSignal;
  onProgress?: (progress: StarterProgress) => void;
  /** By default the models folder. */
  folder?: string;
}

/** Best first. Qwen2.5-Coder both chats and fills in the middle, and a ready GGUF file is smaller than a checkpoint. */
export const starterRepositories = [
  'Qwen/Qwen2.5-Coder-0.5B-Instruct-GGUF',
  'Qwen/Qwen2.5-Coder-0.5B-Instruct',
  'HuggingFaceTB/SmolLM2-360M-Instruct-GGUF',
  'HuggingFaceTB/SmolLM2-135M-Instruct',
] as const;

/** The best starter model that is already on disk. Uses no network. */
export async function findStarterModel(folder = modelsFolder()): Promise<StarterModel | undefined> {
  for (const repository of starterRepositories) {
    const model = await usableModel(join(folder, fileNameOf(repository)));
    if (model) return { path: model.path, repository, canFillIn: model.canFillIn, passedOver: [] };
  }
  return undefined;
}

/** The starter model on disk, or else the best one that the hub serves. A second process waits for the first. */
export async function fetchStarterModel(options: StarterOptions = {}): Promise<StarterModel> {
  const { signal, folder = modelsFolder() } = options;
  const present = await findStarterModel(folder);
  if (present) return present;

  // Another process may have fetched one while this one waited for the lock.
  const findOrFetch = async (): Promise<StarterModel> =>
    (await findStarterModel(folder)) ?? fetchFirstServed(folder, options);
  try {
    await mkdir(join(folder, downloads), { recursive: true });
    return await withLock(join(folder, downloads, 'starter.lock'), findOrFetch, signal);
  } catch (error) {
    signal?.throwIfAborted();
    if (codeOf(error) === undefined) throw error;
    throw new InputError(
      `The model cannot be saved in ${folder} (${messageOf(error)}). ` +
        'Make room or allow writing there, or set SHARDSCOPE_MODELS to another folder.',
      { cause: error },
    );
  }
}

/** Inside the models folder, so that a finished file is renamed into place and not copied. */
const downloads = '.downloads';

async function fetchFirstServed(folder: string, options: StarterOptions): Promise<StarterModel> {
  const passedOver: StarterModel['passedOver'] = [];
  for (const repository of starterRepositories) {
    const path = join(folder, fileNameOf(repository));
    const workFolder = join(folder, downloads, repository.replace('/', '--'));
    const reason = await fetchRepository(repository, workFolder, path, options).catch(reasonToPassOver);
    await rm(workFolder, { recursive: true, force: true });
    if (!reason) return { path, repository, canFillIn: (await checkModelFile(path)).canFillIn, passedOver };
    passedOver.push({ repository, reason });
  }
  const reasons = passedOver.map(({ repository, reason }) => `${repository}: ${reason}`).join('; ');
  throw new InputError(`No starter model can be had (${reasons}). Download a GGUF model yourself and choose it.`);
}

/** A passing fault is not among these: the user would be left with a worse model for good. */
function reasonToPassOver(error: unknown): string {
  if (error instanceof RefusedError) return `the hub refused it with status ${error.status}`;
  if (error instanceof CheckpointError) return error.reason;
  throw error;
}

/** Saves a repository's model at `path`. Returns why not, if it has no model to take. */
export async function fetchRepository(
  repository: string,
  workFolder: string,
  path: string,
  { signal, onProgress }: StarterOptions,
): Promise<string | undefined> {
  const reporter = (stage: StarterProgress['stage']) => (doneBytes: number, totalBytes: number) =>
    onProgress?.({ stage, repository, doneBytes, totalBytes });
  const files = await listRepository(repository, signal);
  const finished = join(workFolder, basename(path));

  if (isGgufRepository(repository)) {
    const file = files.find((candidate) => /q8_0\.gguf$/i.test(candidate.path));
    if (!file) return 'it has no Q8_0 file';
    await downloadAll([{ ...file, path: basename(path) }], workFolder, reporter('downloading'), signal);
  } else {
    const checkpoint = files.filter((file) => isCheckpointFile(file.path));
    await downloadAll(checkpoint, workFolder, reporter('downloading'), signal);
    const name = basename(repository);
    await importCheckpoint(workFolder, finished, { name, signal, onProgress: reporter('converting') });
  }
  await rename(finished, path);
  return undefined;
}

async function downloadAll(
  files: HubFile[],
  folder: string,
  onProgress: (doneBytes: number, totalBytes: number) => void,
  signal?: AbortSignal,
): Promise<void> {
  await mkdir(folder, { recursive: true });
  const totalBytes = files.reduce((sum, file) => sum + file.bytes, 0);
  let earlierBytes = 0;
  for (const file of files) {
    const report = (doneBytes: number): void => onProgress(earlierBytes + doneBytes, totalBytes);
    await download(file, join(folder, file.path), { signal, onProgress: report });
    earlierBytes += file.bytes;
  }
}

function isGgufRepository(repository: string): boolean {
  return repository.endsWith('-GGUF');
}

export function fileNameOf(repository: string): string {
  return `${basename(repository, '-GGUF')}-${isGgufRepository(repository) ? 'Q8_0' : 'F16'}.gguf`;
}
