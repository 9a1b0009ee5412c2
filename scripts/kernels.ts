// `npm run kernels` compiles our CUDA kernels to PTX. The result is committed, so that no other build needs to.

import { readFile, writeFile } from 'node:fs/promises';
import { devNull } from 'node:os';
import { kernelFiles, ptxHeading } from './lib/kernels';
import { findProgram, main, run } from './lib/shell';
import { ensureInstalled } from './lib/system-packages';

main(async () => {
  // Drivers compile PTX for any card that is newer than its target, and ggml supports none older than this.
  const target = ['--cuda-gpu-arch=sm_50', '-Xclang', '-target-feature', '-Xclang', '+ptx60'];
  const withoutToolkit = ['-x', 'cuda', '--cuda-device-only', '-nocudainc', '-nocudalib'];
  const { source, ptx } = kernelFiles;
  const output = ['-std=c++17', '-Os', '-S', source, '-o', ptx];
  await run(await ensureInstalled('clang'), [...withoutToolkit, ...target, ...output]);
  await writeFile(ptx, (await ptxHeading()) + (await readFile(ptx, 'utf8')));

  const assembler = findProgram('ptxas');
  if (assembler) await run(assembler, ['--gpu-name', 'sm_90', '--output-file', devNull, ptx]);
  console.error(`Wrote ${ptx}. ${assembler ? 'ptxas accepts it.' : 'With ptxas on the path, that would check it.'}`);
});
