import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { extract } from 'pacote';
import { findProgram, run } from './shell';

/** Unpacks one npm package, without its dependencies. Refuses a wrong hash. */
export async function downloadPackage(specifier: string, integrity: string, folder: string): Promise<void> {
  const downloads = await mkdtemp(join(tmpdir(), 'shardscope-package-'));
  try {
    // npm itself fetches it, since only it knows a mirror's token and certificates. An outer npm's flags are inherited.
    const flags = ['--pack-destination', downloads, '--dry-run=false', '--loglevel=error'];
    await run(findProgram('npm') ?? 'npm', ['pack', specifier, ...flags], { stdio: ['ignore', 'ignore', 2] });
    const [tarball = ''] = await readdir(downloads);
    await extract(join(downloads, tarball), folder, { integrity, cache: join(downloads, 'cache') });
  } finally {
    await rm(downloads, { recursive: true, force: true });
  }
}
