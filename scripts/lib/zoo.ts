import { join } from 'node:path';
import pin from '../../native/llama.json';
import { nativeOptions } from './build-all';
import { cachedFolder } from './cached-folder';
import { buildNative } from './native';
import { writeZoo } from './zoo-writer';

/** The folder of the zoo: tiny random models of every architecture, written by llama.cpp's own test. Needs a build. */
export function zoo(): Promise<string> {
  return cachedFolder(`zoo-${pin['llama.cpp']}`, async (folder) => {
    const writer = join(await buildNative(nativeOptions(), ['write-zoo']), 'bin/write-zoo');
    console.error('Writing the zoo (1.2 GB)');
    await writeZoo(writer, folder);
  });
}
