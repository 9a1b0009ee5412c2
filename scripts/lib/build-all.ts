import { bundle } from './bundle';
import { buildAddon, type NativeOptions } from './native';

/** Builds all of `dist`. The options are read from the environment, so that every npm script builds the same thing. */
export async function buildAll(): Promise<void> {
  await Promise.all([buildAddon(nativeOptions()), bundle()]);
}

export function nativeOptions(): NativeOptions {
  const { SHARDSCOPE_LLAMA: llama = 'prebuilt', SHARDSCOPE_CMAKE: defines = '' } = process.env;
  if (!['prebuilt', 'cuda', 'source'].includes(llama)) {
    throw new Error(`SHARDSCOPE_LLAMA is "${llama}". It must be prebuilt, cuda or source.`);
  }
  return {
    fromSource: llama === 'source',
    cuda: llama === 'cuda',
    // A value may have spaces, as paths on Windows do.
    defines: defines.match(/\S.*?(?=\s+(-D|\w+=)|\s*$)/g)?.map((define) => define.replace(/^-D/, '')),
  };
}
