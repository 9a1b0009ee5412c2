import { copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { nativeOptions } from '../../scripts/lib/build-all';
import { buildNative } from '../../scripts/lib/native';

const kinds = ['works', 'aborts', 'driver'] as const;

/** Builds fake-cuda.cpp. The result puts one of its kinds into a folder, under the name of the real library. */
export async function buildFakeCuda() {
  const built = await buildNative(
    nativeOptions(),
    kinds.map((kind) => `fake-cuda-${kind}`),
  );
  return (kind: (typeof kinds)[number], folder: string) => {
    mkdirSync(folder, { recursive: true });
    const name = kind === 'driver' ? 'libcuda.so.1' : 'libggml-cuda.so';
    copyFileSync(join(built, `bin/libfake-cuda-${kind}.so`), join(folder, name));
  };
}
