import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { capture } from './capture';
import { dist } from './paths';

/** At llama.cpp's default deviation, most of the models give the same logits with half of a weight overwritten. */
const deviation = '0.5';

/** Has `write-zoo`, at the given path, fill a folder with all of the zoo or with one architecture's models. */
export async function writeZoo(writer: string, folder: string, architecture?: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  const args = ['-s', '1', '-d', deviation, '-o', folder, ...(architecture ? ['-a', architecture] : [])];
  // ggml looks for its backends in the working folder.
  await capture(writer, args, { cwd: join(dist, 'native') }).output;
}
