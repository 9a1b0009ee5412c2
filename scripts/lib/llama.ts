import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import pin from '../../native/llama.json';
import { downloadPackage } from './npm-package';
import { cache } from './paths';
import { run } from './shell';
import { ensureInstalled } from './system-packages';

type PackageName = keyof typeof pin.packages;

export const hasPrebuiltLlama = process.platform === 'linux' && process.arch === 'x64';

/** The folder of llama.cpp's pinned source. */
export function llamaSource(): Promise<string> {
  return cached('source', async (unpacked, folder) => {
    const bundle = join(unpacked, 'llama/gitRelease.bundle');
    await run(await ensureInstalled('git'), ['-c', 'advice.detachedHead=false', 'clone', '--quiet', bundle, folder]);
  });
}

/** The folder of a prebuilt package's libraries. */
export function llamaLibraries(name: Exclude<PackageName, 'source'>): Promise<string> {
  return cached(name, async (unpacked, folder) => {
    const [platform = ''] = await readdir(join(unpacked, 'bins'));
    await rename(join(unpacked, 'bins', platform), folder);
  });
}

/** The result appears by one rename, so an interrupted fetch leaves nothing that looks complete. */
async function cached(
  name: PackageName,
  extract: (unpacked: string, folder: string) => Promise<void>,
): Promise<string> {
  const { name: packageName, integrity } = pin.packages[name];
  const digest = Buffer.from(integrity.replace('sha512-', ''), 'base64').toString('hex').slice(0, 8);
  const folder = join(cache, `llama-${pin['llama.cpp']}-${name}-${digest}`);
  if (existsSync(folder)) return folder;

  console.error(`Fetching ${packageName}@${pin.version}`);
  await mkdir(cache, { recursive: true });
  const work = await mkdtemp(join(cache, 'fetch-'));
  try {
    await downloadPackage(`${packageName}@${pin.version}`, integrity, join(work, 'package'));
    await extract(join(work, 'package'), join(work, 'result'));
    if (!existsSync(folder)) await rename(join(work, 'result'), folder);
  } finally {
    await rm(work, { recursive: true, force: true });
  }
  return folder;
}
