import { readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { codeOf, InputError, messageOf } from '../protocol/errors';
import { userDataFolder } from '../system/user-data';
import { checkModelFile, type ModelHeader } from './model-file';

/** The usable models in the models folder and below it, by name. A split model is one entry. */
export async function listLocalModels(): Promise<ModelHeader[]> {
  const models = new Map<string, ModelHeader>();
  for (const path of await findGgufFiles(modelsFolder())) {
    const model = await usableModel(path);
    if (model) models.set(model.path, model);
  }
  return [...models.values()].sort((a, b) => a.name.localeCompare(b.name) || a.path.localeCompare(b.path));
}

/** Where downloads go, for the editor and the command line alike. It may not exist yet. */
export function modelsFolder(): string {
  const chosen = process.env.SHARDSCOPE_MODELS;
  return chosen ? resolve(chosen) : join(userDataFolder(), 'models');
}

/** As `checkModelFile`, for when a bad file is only to be left out. */
export async function usableModel(path: string): Promise<ModelHeader | undefined> {
  try {
    return await checkModelFile(path);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** Hidden entries are skipped: unfinished downloads are among them. */
async function findGgufFiles(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') return [];
    throw new InputError(`The models folder cannot be read (${messageOf(error)}). Set SHARDSCOPE_MODELS to another.`);
  });
  const found: string[] = [];
  for (const entry of entries.filter(({ name }) => !name.startsWith('.'))) {
    const path = join(folder, entry.name);
    // A folder such as lost+found is closed to the user, and must not hide the rest.
    if (entry.isDirectory()) found.push(...(await findGgufFiles(path).catch(() => [])));
    else if (/\.gguf$/i.test(entry.name)) found.push(path);
  }
  return found;
}
