import { createHash } from 'node:crypto';
import { mkdir, readFile, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { userDataFolder } from '../../platform/paths';
import { writeAtomically } from '../../platform/replace-file';
import { type Arrangement, arrangementSchema } from '../../protocol/engine-api';
import type { EngineConfig } from '../../protocol/options/engine-config';
import { tunedOptionsOf } from '../../protocol/options/engine-config';
import { plainContext } from '../../protocol/options/table';
import type { Addon } from '../addon';

type Machine = Pick<Addon, 'devices'>;

/** The two versions have the same content, and differ in what their names are made from. */
const fileSchema = z.object({ version: z.literal([1, 2]), winner: arrangementSchema });

export const tuningsFolder = (): string => join(userDataFolder(), 'tuned');

/** What `tune` found fastest for this model on this machine. A file that cannot be read counts as none. */
export async function recallTuning(config: EngineConfig, machine: Machine): Promise<Arrangement | undefined> {
  // `bench` sets a short context of its own, and should measure the mode that a chat would get.
  const isShort = (config.context ?? Infinity) <= plainContext;
  const keys = [keyOf(config), ...(isShort ? [keyOf({ ...config, context: undefined })] : []), keyOfVersion1(config)];
  for (const key of keys) {
    try {
      return fileSchema.parse(JSON.parse(await readFile(await pathFor(config.model, machine, key), 'utf8'))).winner;
    } catch {
      continue;
    }
  }
  return undefined;
}

export async function rememberTuning(config: EngineConfig, machine: Machine, winner: Arrangement): Promise<void> {
  const path = await pathFor(config.model, machine, keyOf(config));
  await mkdir(dirname(path), { recursive: true });
  await writeAtomically(path, `${JSON.stringify({ version: 2, model: config.model, winner })}\n`);
}

const keyOf = (config: EngineConfig): unknown[] => [Object.fromEntries(tunedOptionsOf(config))];

/** Version 1 does not record the options that its key leaves out, so such a tuning holds for any value of them. */
function keyOfVersion1(config: EngineConfig): unknown[] {
  const { threads, gpuLayers, expertsOnHost = false, kvOnHost = false, cudaFastPaths } = config;
  const kernels = cudaFastPaths === 'on' || cudaFastPaths === 'host' ? cudaFastPaths : 'off';
  const sums = [config.allReduce, config.allReduceBits].filter((value) => ![undefined, 'auto', 32].includes(value));
  return [threads, gpuLayers, expertsOnHost, kvOnHost, kernels, ...sums];
}

/** Named after all that could change the outcome, so that a new card or a changed model finds no file. */
async function pathFor(model: string, machine: Machine, key: unknown[]): Promise<string> {
  const { size } = await stat(model);
  const devices = machine.devices().map(({ name, description }) => [name, description]);
  const hash = createHash('sha256').update(JSON.stringify([model, size, devices, ...key]));
  return join(tuningsFolder(), `${hash.digest('hex').slice(0, 32)}.json`);
}
