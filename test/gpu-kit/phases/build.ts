import { existsSync } from 'node:fs';
import { copyFile, mkdir, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { formatBytes } from '../../../extension/base/bytes';
import { capture } from '../../../scripts/lib/capture';
import { dist, root } from '../../../scripts/lib/paths';
import type { Rig } from '../rig';
import type { Step, Steps } from '../steps';

const libraries = join(dist, 'native');

/** A machine may hand back only files of under 16 MiB. */
const partBytes = 15 * 2 ** 20;

/**
 * Builds ggml's CUDA backend for this machine's cards, since the prebuilt one has no code for some. A build that runs
 * out of time goes on from there. A rehearsal builds the RPC backend, which needs no toolkit.
 */
export async function buildBackend(steps: Steps, { isRehearsal }: Rig) {
  const backend = isRehearsal ? 'rpc' : 'cuda';
  const library = `libggml-${backend}.so`;
  const folder = join(root, 'build', backend);

  const isBuilt = await steps.take(`build ${library}`, { env: {} }, 530, async (step) => {
    const options = isRehearsal
      ? ['-DGGML_RPC=ON', '-DCMAKE_BUILD_TYPE=None']
      : ['-DGGML_CUDA=ON', '-DCMAKE_BUILD_TYPE=Release', `-DCMAKE_CUDA_ARCHITECTURES=${await architectures(step)}`];
    await step.run('cmake', ['-S', join(root, 'test/gpu-kit'), '-B', folder, ...options]);
    await step.run('cmake', ['--build', folder, '--target', `ggml-${backend}`, '-j', `${availableParallelism()}`]);
    await copyFile(join(folder, 'bin', library), join(libraries, library));
    await linkBase();
    return options.join(' ');
  });
  if (!isBuilt) return;

  await steps.take(`save ${library}`, { env: {} }, 60, async (step) => {
    const archive = join(folder, 'saved.tar.gz');
    await step.run('cmake', ['-E', 'tar', 'cfz', archive, library], libraries);
    const bytes = await readFile(archive);
    for (let part = 0; part * partBytes < bytes.length; part++) {
      const path = join(steps.folder, `ggml-${backend}.part${part}`);
      await writeFile(path, bytes.subarray(part * partBytes, (part + 1) * partBytes));
    }
    return `${formatBytes(bytes.length)} in ggml-${backend}.part*`;
  });

  await steps.take(`restore and load ${library}`, { env: {} }, 200, async (step) => {
    await restore(backend, steps.folder);
    const log = await step.run('sh', ['-c', '"$0" --list-devices 2>&1', join(root, 'llama-bench')], libraries);
    const loaded = new RegExp(`loaded ${backend} backend`, 'i').exec(log);
    if (isRehearsal) await rm(join(libraries, library));
    if (!loaded) throw new Error('llama-bench did not load it');
    return loaded[0];
  });
}

/** From the parts that an earlier `build` saved, if they have been put beside the kit. */
export async function restoreCuda() {
  const saved = process.env.SHARDSCOPE_SAVED_CUDA;
  if (saved && existsSync(saved) && !existsSync(join(libraries, 'libggml-cuda.so'))) await restore('cuda', saved);
}

async function restore(backend: string, from: string) {
  const parts = (await readdir(from)).filter((name) => name.startsWith(`ggml-${backend}.part`)).sort();
  if (parts.length === 0) return;
  const archive = join(root, 'build/restored.tar.gz');
  await mkdir(join(root, 'build'), { recursive: true });
  await writeFile(archive, await Promise.all(parts.map((name) => readFile(join(from, name)))));
  await capture('cmake', ['-E', 'tar', 'xf', archive], { cwd: libraries }).output;
  await linkBase();
}

/** A backend that is built from source asks for the prebuilt library by another name. */
async function linkBase() {
  const link = join(libraries, 'libggml-base.so.0');
  if (!existsSync(link)) await symlink('libggml-base.so', link);
}

/** Machine code for these cards alone, which builds fastest. */
async function architectures(step: Step) {
  const listed = await step.run('nvidia-smi', ['--query-gpu=compute_cap', '--format=csv,noheader']);
  return [...new Set(listed.match(/\d+\.\d/g))].map((capability) => `${capability.replace('.', '')}-real`).join(';');
}
