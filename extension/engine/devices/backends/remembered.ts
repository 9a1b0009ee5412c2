import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { uptime } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { hangOf, patienceMs, verdictSchema, type BackendVerdict } from './trial';

/** What was tried, and how long its verdict holds. */
interface Memo<Verdict> {
  kind: string;
  subject: unknown;
  libraries: string[];
  schema: z.ZodType<Verdict>;
  lifeMsOf(verdict: Verdict): number;
}

const entrySchema = z.object({ key: z.string(), time: z.number(), verdict: z.unknown() });

export const untilRestart = (): number => 1000 * uptime();

/** Spares the seconds of a trial, until the libraries, the drivers or the visible cards change. */
export async function remember<Verdict>(
  folder: string,
  memo: Memo<Verdict>,
  trial: () => Promise<Verdict>,
): Promise<Verdict> {
  const file = join(folder, `${hashOf([memo.subject, memo.libraries])}.${memo.kind}`);
  const key = hashOf(circumstancesOf(memo.libraries));
  const known = await readFile(file, 'utf8')
    .then((text) => entrySchema.parse(JSON.parse(text)))
    .then((entry) => ({ ...entry, verdict: memo.schema.parse(entry.verdict) }))
    .catch(() => undefined);
  if (known?.key === key && Date.now() - known.time < memo.lifeMsOf(known.verdict)) return known.verdict;
  const verdict = await trial();
  await writeFile(file, JSON.stringify({ key, time: Date.now(), verdict })).catch(() => undefined);
  return verdict;
}

export async function forget(folder: string, kind: string): Promise<void> {
  const files = (await readdir(folder)).filter((name) => name.endsWith(`.${kind}`));
  await Promise.all(files.map((name) => rm(join(folder, name), { force: true })));
}

/** The same for a backend's trial. */
export function remembered(
  folder: string,
  library: string,
  trial: () => Promise<BackendVerdict>,
): Promise<BackendVerdict> {
  const memo = { kind: 'trial', subject: library, libraries: [library], schema: verdictSchema, lifeMsOf };
  return remember(folder, memo, trial);
}

function lifeMsOf({ failure, devices }: BackendVerdict): number {
  // Or every start would wait for it again.
  if ([failure, ...devices.map((device) => device.failure)].includes(hangOf(patienceMs))) return 3_600_000;
  // The card may merely have been full.
  if (devices.some((device) => device.failure !== undefined)) return 0;
  // A card may be missing only for a moment, as after sleep.
  return devices.length > 0 ? untilRestart() : 60_000;
}

function circumstancesOf(libraries: string[]): unknown {
  // On Linux, installing any driver rewrites the last.
  const stamps = [...libraries, '/etc/ld.so.cache'].map((path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs);
  const variables = Object.entries(process.env).filter(([name]) => /^(GGML|CUDA|VK|MESA|HIP|ROCR|HSA|LD)_/.test(name));
  return [stamps, variables.sort()];
}

const hashOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 16);
