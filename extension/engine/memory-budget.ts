import { formatBytes } from '../protocol/bytes';
import type { EngineConfig } from '../protocol/engine-config';
import { InputError } from '../protocol/errors';
import type { Addon, NativeOptions } from './addon';
import { nativeOptions } from './native-options';

type Machine = Pick<Addon, 'devices' | 'cores' | 'plan'>;

/**
 * The configuration's native options, once a dry run has shown that no device needs more than its budget. Without
 * budgets, a model that is to be loaded must fit each card's free memory; one that is only planned need not.
 */
export async function optionsThatFit(
  config: EngineConfig,
  machine: Machine,
  purpose: 'load' | 'plan',
): Promise<NativeOptions> {
  const options = nativeOptions(config, machine);
  const limits = config.memory ?? (purpose === 'load' ? freeMemory(options, machine) : []);
  if (!limits.some(Number.isFinite)) return options;

  const { devices } = await machine.plan(options, 1);
  const shortfalls = devices.flatMap(({ name, weightBytes, cacheBytes, computeBytes }, index) => {
    const needed = weightBytes + cacheBytes + computeBytes;
    const excess = needed - (limits[index] ?? Infinity);
    const limit = config.memory ? 'its budget' : 'its free memory';
    return excess > 0 ? [`${name} needs ${formatBytes(needed)}, ${formatBytes(excess)} over ${limit}`] : [];
  });
  if (shortfalls.length === 0) return options;
  const remedy = config.memory ? 'Raise the memory budget' : 'Change the split';
  throw new InputError(`${shortfalls.join('; ')}. ${remedy}, shorten the context, or keep layers on the host.`);
}

/** The CPU and integrated GPUs can swap, and some drivers report no figure. */
function freeMemory({ devices }: NativeOptions, machine: Machine): number[] {
  const cards = machine.devices().filter(({ kind, freeBytes }) => kind === 'gpu' && freeBytes > 0);
  return devices.map(({ backendName }) => {
    const shards = devices.filter((other) => other.backendName === backendName).length;
    return (cards.find(({ name }) => name === backendName)?.freeBytes ?? Infinity) / shards;
  });
}
