import { createHash } from 'node:crypto';
import { mkdir, readFile, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { userDataFolder } from '../../../platform/paths';
import { writeAtomically } from '../../../platform/replace-file';
import { arrangementSchema, type Arrangement } from '../../../protocol/engine-api';
import type { EngineConfig } from '../../../protocol/options/engine-config';
import type { Addon } from '../../addon';

type Machine = Pick<Addon, 'devices'>;

const fileSchema = z.object({ version: z.literal(1), winner: arrangementSchema });

export const winnersFolder = (): string => join(userDataFolder(), 'tuned');

/** What `tune` found fastest for this model on this machine. A file that cannot be read counts as none. */
export async function recallWinner(config: EngineConfig, machine: Machine): Promise<Arrangement | undefined> {
  try {
    return fileSchema.parse(JSON.parse(await readFile(await pathFor(config, machine), 'utf8'))).winner;
  } catch {
    return undefined;
  }
}

export async function rememberWinner(config: EngineConfig, machine: Machine, winner: Arrangement): Promise<void> {
  const path = await pathFor(config, machine);
  await mkdir(dirname(path), { recursive: true });
  await writeAtomically(path, `${JSON.stringify({ version: 1, model: config.model, winner })}\n`);
}

/** Named after all that could change the outcome, so that a new card or a changed model finds no file. */
async function pathFor(config: EngineConfig, machine: Machine): Promise<string> {
  const { size } = await stat(config.model);
  const { model, threads, gpuLayers, expertsOnHost = false, kvOnHost = false } = config;
  // Stored tunings have `off` in their names for any setting that does not force our kernels.
  const forced = config.cudaFastPaths === 'on' || config.cudaFastPaths === 'host' ? config.cudaFastPaths : 'off';
  const sums = [forced, config.allReduce, config.allReduceBits].filter(
    (value) => ![undefined, 'auto', 32].includes(value),
  );
  const devices = machine.devices().map(({ name, description }) => [name, description]);
  const facts = JSON.stringify([model, size, devices, threads, gpuLayers, expertsOnHost, kvOnHost, ...sums]);
  return join(winnersFolder(), `${createHash('sha256').update(facts).digest('hex').slice(0, 32)}.json`);
}
