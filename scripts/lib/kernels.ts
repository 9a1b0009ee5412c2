import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { root } from './paths';

const pathOf = (extension: string): string => join(root, `native/shard/executor/cuda/kernels.${extension}`);

export const kernelFiles = { header: pathOf('h'), source: pathOf('cu'), ptx: pathOf('ptx') };

/** The first line of PTX that was compiled from the sources as they are now. */
export async function ptxHeading(): Promise<string> {
  const texts = await Promise.all([kernelFiles.header, kernelFiles.source].map((path) => readFile(path, 'utf8')));
  const hash = createHash('sha256').update(texts.join('').replaceAll('\r', '')).digest('hex').slice(0, 16);
  return `// Written by \`npm run kernels\` from kernels.h and kernels.cu, whose hash is ${hash}.\n`;
}
