import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { uptime } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { hang, verdictSchema, type BackendVerdict } from './trial';

const entrySchema = z.object({ key: z.string(), time: z.number(), verdict: verdictSchema });

/** Spares an engine's start the seconds of a trial, until the library, the drivers or the visible cards change. */
export async function remembered(
  folder: string,
  library: string,
  trial: () => Promise<BackendVerdict>,
): Promise<BackendVerdict> {
  const file = join(folder, `${hashOf(library)}.trial`);
  const key = hashOf(circumstancesOf(library));
  const known = await readFile(file, 'utf8')
    .then((text) => entrySchema.parse(JSON.parse(text)))
    .catch(() => undefined);
  if (known?.key === key && Date.now() - known.time < lifeMsOf(known.verdict)) return known.verdict;
  const verdict = await trial();
  await writeFile(file, JSON.stringify({ key, time: Date.now(), verdict })).catch(() => undefined);
  return verdict;
}

function lifeMsOf({ failure, devices }: BackendVerdict): number {
  // Or every start would wait for it again.
  if ([failure, ...devices.map((device) => device.failure)].includes(hang)) return 3_600_000;
  // The card may merely have been full.
  if (devices.some((device) => device.failure !== undefined)) return 0;
  // A pass holds until the machine restarts. A card may be missing only for a moment, as after sleep.
  return devices.length > 0 ? 1000 * uptime() : 60_000;
}

function circumstancesOf(library: string): unknown {
  // On Linux, installing any driver rewrites the second.
  const stamps = [library, '/etc/ld.so.cache'].map((path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs);
  const variables = Object.entries(process.env).filter(([name]) => /^(GGML|CUDA|VK|MESA|HIP|ROCR|HSA|LD)_/.test(name));
  return [stamps, variables.sort()];
}

const hashOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 16);
