import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import pin from '../../native/llama.json';
import { nativeOptions } from './build-all';
import { cachedFolder } from './cached-folder';
import { buildNative } from './native';
import { dist } from './paths';
import { run } from './shell';

/** At llama.cpp's default deviation, most of the models give the same logits with half of a weight overwritten. */
const deviation = '0.5';

/** The folder of the zoo: tiny random models of every architecture, written by llama.cpp's own test. Needs a build. */
export function zoo(): Promise<string> {
  return cachedFolder(`zoo-${pin['llama.cpp']}`, async (folder) => {
    const writer = join(await buildNative(nativeOptions(), ['write-zoo']), 'bin/write-zoo');
    console.error('Writing the zoo (1.2 GB)');
    await mkdir(folder);
    // ggml looks for its backends in the working folder.
    await run(writer, ['-s', '1', '-d', deviation, '-o', folder], { cwd: join(dist, 'native'), stdio: 'ignore' });
  });
}
