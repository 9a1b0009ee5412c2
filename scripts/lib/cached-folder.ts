import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { cache } from './paths';

/**
 * A folder in the cache, which `make` creates at the given path if it is not there, with `scratch` to work in.
 * It appears by one rename, so an interrupted run leaves nothing that looks complete.
 */
export async function cachedFolder(
  name: string,
  make: (folder: string, scratch: string) => Promise<void>,
): Promise<string> {
  const folder = join(cache, name);
  if (existsSync(folder)) return folder;
  await mkdir(cache, { recursive: true });
  const work = await mkdtemp(join(cache, 'work-'));
  try {
    await make(join(work, 'result'), join(work, 'scratch'));
    if (!existsSync(folder)) await rename(join(work, 'result'), folder);
  } finally {
    await rm(work, { recursive: true, force: true });
  }
  return folder;
}
