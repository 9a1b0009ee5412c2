import { join } from 'node:path';
import manifest from '../../package.json';
import { root } from './paths';
import { run } from './shell';

/** Packs the built extension into `folder`, for this platform only since it holds native code. Returns the file. */
export async function writeVsix(folder: string): Promise<string> {
  const target = `${process.platform}-${process.arch}`;
  const file = join(folder, `${manifest.name}-${manifest.version}-${target}.vsix`);
  await run(process.execPath, [
    join(root, 'node_modules/@vscode/vsce/vsce'),
    'package',
    `--target=${target}`,
    `--out=${file}`,
    // They are all in the bundles.
    '--no-dependencies',
    // The project has no public address, against which the README's links could be resolved.
    '--allow-missing-repository',
    '--no-rewrite-relative-links',
  ]);
  return file;
}
