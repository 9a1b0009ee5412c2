import { execSync } from 'node:child_process';
import { extract } from 'pacote';

/** Unpacks one npm package, without its dependencies, from the registry that npm is set to. Refuses a wrong hash. */
export async function downloadPackage(specifier: string, integrity: string, folder: string): Promise<void> {
  const settings = JSON.parse(execSync('npm config list --json', { encoding: 'utf8' })) as Record<string, unknown>;
  const text = (key: string): string | undefined => (typeof settings[key] === 'string' ? settings[key] : undefined);
  await extract(specifier, folder, {
    integrity,
    registry: text('registry'),
    proxy: text('https-proxy') ?? text('proxy'),
  });
}
