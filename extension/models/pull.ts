import { mkdir, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { InputError } from '../errors/errors';
import {
  convertCheckpoint,
  downloadAll,
  downloadSettings,
  fetchingInto,
  type FetchOptions,
  listFiles,
  type Order,
  workFolderOf,
} from './fetch-files';
import { chooseFiles } from './hub/choose-files';
import { parseReference, type Reference } from './hub/reference';
import type { HubFile } from './hub/repository';
import { ambientToken } from './hub/token';
import { CheckpointError } from './import/checkpoint-json';
import { checkSettings } from './import/import-checkpoint';
import { checkModelFile, type ModelHeader, usableModel } from './model-file';
import { modelsFolder } from './models-folder';

/** Puts the model that `text` names in `OWNER/REPO` of the models folder. What is there and right is not fetched again. */
export async function pull(text: string, options: FetchOptions = {}): Promise<ModelHeader> {
  const reference = parseReference(text);
  const { repository, revision } = reference;
  const { folder = modelsFolder(), token = await ambientToken(), signal } = options;
  const order = { ...options, repository, revision, token };
  const files = await listFiles(order);
  const chosen = chooseFiles(files, reference);

  const fetchModel = async (): Promise<string> => {
    if (!chosen[0]) return pullCheckpoint(files, reference, folder, order);
    // Models in different folders may have the same name. The root keeps `..` from leading anywhere else.
    const into = join(folder, homeOf(reference), join('/', dirname(chosen[0].path)));
    await downloadAll(chosen, into, order);
    return join(into, basename(chosen[0].path));
  };
  return checkModelFile(await fetchingInto(folder, homeOf(reference), fetchModel, signal));
}

/** Another revision has files of the same names, and must not replace those of the main branch. */
const homeOf = ({ repository, revision }: Reference): string =>
  revision === undefined ? repository : `${repository}@${revision.replace(/[^\w.-]/g, '_')}`;

async function pullCheckpoint(files: HubFile[], reference: Reference, folder: string, order: Order): Promise<string> {
  const { repository, choice } = reference;
  if (!files.some(({ path }) => path.endsWith('.safetensors')))
    throw new InputError({ code: 'noModelInRepository', repository });
  if (choice && !/^f16$/i.test(choice)) {
    throw new InputError({ code: 'onlyCheckpoint', repository, choice });
  }
  const path = join(folder, homeOf(reference), `${basename(repository)}-F16.gguf`);
  if (await usableModel(path)) return path;

  const workFolder = workFolderOf(folder, homeOf(reference));
  const clear = (): Promise<void> => rm(workFolder, { recursive: true, force: true, maxRetries: 5 });
  try {
    // Most checkpoints cannot be converted, and that should not take a download of many gigabytes to show.
    await downloadSettings(files, workFolder, order);
    await checkSettings(workFolder);
    await mkdir(dirname(path), { recursive: true });
    await convertCheckpoint(files, workFolder, path, order);
  } catch (error) {
    if (!(error instanceof CheckpointError)) throw error;
    await clear();
    throw new InputError({ code: 'checkpointUnconvertible', repository, reason: error.reason });
  }
  await clear();
  return path;
}
