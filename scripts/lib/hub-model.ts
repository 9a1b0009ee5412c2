import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { fetchRepository, fileNameOf } from '../../extension/models/starter';
import { cachedFolder } from './cached-folder';

/** The path of a GGUF file that is named by its path, or by a repository on the hub, which is fetched into the cache. */
export async function modelFile(name: string): Promise<string> {
  const path = resolve(process.env.INIT_CWD ?? '.', name);
  if (existsSync(path) || !/^[\w.-]+\/[\w.-]+(?<!\.gguf)$/.test(name)) return path;
  const folder = await cachedFolder(name.replace('/', '--'), async (result, scratch) => {
    console.error(`Fetching ${name}`);
    await mkdir(result);
    const reason = await fetchRepository(name, scratch, join(result, fileNameOf(name)), {});
    if (reason) throw new Error(`${name} cannot be used, because ${reason}.`);
  });
  return join(folder, fileNameOf(name));
}
