import { readdir, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { dataOf, InputError } from '../errors/errors';
import { moveIntoPlace } from '../platform/replace-file';
import {
  convertCheckpoint,
  downloadAll,
  fetchingInto,
  type FetchOptions,
  listFiles,
  type Order,
  workFolderOf,
} from './fetch-files';
import { checkModelFile, usableModel } from './model-file';
import { modelsFolder } from './models-folder';

export interface StarterModel {
  path: string;
  repository: string;
  canFillIn: boolean;
  /** The better ones that this call tried first. A reason completes "It was passed over because …". */
  passedOver: { repository: string; reason: string }[];
}

/** Best first. Qwen2.5-Coder both chats and fills in the middle, and a ready GGUF file is smaller than a checkpoint. */
const starterRepositories = [
  'Qwen/Qwen2.5-Coder-0.5B-Instruct-GGUF',
  'Qwen/Qwen2.5-Coder-0.5B-Instruct',
  'HuggingFaceTB/SmolLM2-360M-Instruct-GGUF',
  'HuggingFaceTB/SmolLM2-135M-Instruct',
] as const;

const starterQuantisation = /q8_0\.gguf$/i;

/** The best starter model that is already on disk. Uses no network. */
export async function findStarterModel(folder = modelsFolder()): Promise<StarterModel | undefined> {
  // Those from `pull` come last, so that pulling one does not change the model in use.
  for (const pathOf of [ownPath, pulledPath]) {
    for (const repository of starterRepositories) {
      const model = await usableModel(await pathOf(folder, repository));
      if (model) return { path: model.path, repository, canFillIn: model.canFillIn, passedOver: [] };
    }
  }
  return undefined;
}

const ownPath = (folder: string, repository: string): string => join(folder, fileNameOf(repository));

/** A ready GGUF file keeps the name that it has on the hub. */
async function pulledPath(folder: string, repository: string): Promise<string> {
  const names = await readdir(join(folder, repository)).catch(() => []);
  return join(folder, repository, names.find((name) => starterQuantisation.test(name)) ?? fileNameOf(repository));
}

/** The starter model on disk, or else the best one that the hub serves. A second process waits for the first. */
export async function fetchStarterModel(options: FetchOptions = {}): Promise<StarterModel> {
  const { signal, folder = modelsFolder() } = options;
  const present = await findStarterModel(folder);
  if (present) return present;

  // Another process may have fetched one while this one waited for the lock.
  const findOrFetch = async (): Promise<StarterModel> =>
    (await findStarterModel(folder)) ?? fetchFirstServed(folder, options);
  return fetchingInto(folder, 'starter', findOrFetch, signal);
}

async function fetchFirstServed(folder: string, options: FetchOptions): Promise<StarterModel> {
  const passedOver: StarterModel['passedOver'] = [];
  for (const repository of starterRepositories) {
    const path = ownPath(folder, repository);
    const workFolder = workFolderOf(folder, repository);
    const reason = await fetchRepository({ ...options, repository }, workFolder, path).catch(reasonToPassOver);
    await rm(workFolder, { recursive: true, force: true, maxRetries: 5 });
    if (!reason) return { path, repository, canFillIn: (await checkModelFile(path)).canFillIn, passedOver };
    passedOver.push({ repository, reason });
  }
  throw new InputError({ code: 'noStarterModel', passedOver });
}

/** A passing fault is not among these: the user would be left with a worse model for good. */
function reasonToPassOver(error: unknown): string {
  const data = dataOf(error);
  if (data.code === 'hubRefused') return `the hub refused it with status ${data.status}`;
  if (data.code === 'checkpointUnconvertible') return data.reason;
  throw error;
}

/** Saves a repository's model at `path`. Returns why not, if it has no model to take. */
async function fetchRepository(order: Order, workFolder: string, path: string): Promise<string | undefined> {
  const files = await listFiles(order);
  if (isGgufRepository(order.repository)) {
    const file = files.find((candidate) => starterQuantisation.test(candidate.path));
    if (!file) return 'it has no Q8_0 file';
    await downloadAll([{ ...file, path: basename(path) }], workFolder, order);
    await moveIntoPlace(join(workFolder, basename(path)), path);
  } else {
    await convertCheckpoint(files, workFolder, path, order);
  }
  return undefined;
}

function isGgufRepository(repository: string): boolean {
  return repository.endsWith('-GGUF');
}

function fileNameOf(repository: string): string {
  return `${basename(repository, '-GGUF')}-${isGgufRepository(repository) ? 'Q8_0' : 'F16'}.gguf`;
}
