import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pull } from '../../extension/models/pull';
import { cache, workingFolder } from './paths';

/** The path of a GGUF file that is named by its path, or as for `shardscope pull`, which fetches it into the cache. */
export async function modelFile(name: string): Promise<string> {
  const path = resolve(workingFolder, name);
  return existsSync(path) || name.endsWith('.gguf') ? path : (await pull(name, { folder: join(cache, 'models') })).path;
}
