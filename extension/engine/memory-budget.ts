import { formatBytes } from '../protocol/bytes';
import type { EngineConfig } from '../protocol/engine-config';
import { InputError } from '../protocol/errors';
import type { SnapshotDevice, SnapshotFailure } from '../protocol/snapshot';
import type { Addon, NativeOptions } from './addon';
import { nativeOptions } from './native-options';

type Machine = Pick<Addon, 'devices' | 'cores' | 'plan'>;

export type FittedOptions = NativeOptions & { whyNoDrafter?: string };

/**
 * The configuration's native options, once a dry run has shown that no device needs more than its budget. Without
 * budgets, a model that is to be loaded must fit each card's free memory; one that is only planned need not.
 * A model that fits only without its drafter goes without.
 */
export async function optionsThatFit(
  config: EngineConfig,
  machine: Machine,
  purpose: 'load' | 'plan',
): Promise<FittedOptions> {
  const options = nativeOptions(config, machine);
  const limits = config.memory ?? (purpose === 'load' ? freeMemory(options, machine) : []);
  if (!limits.some(Number.isFinite)) return options;

  const findFailure = async (tried: NativeOptions): Promise<SnapshotFailure | undefined> => {
    const step = await machine.plan(tried, 1);
    return step.failure ?? findShortfall(step.devices, limits, config.memory ? 'budget' : 'free memory');
  };
  const failure = await findFailure(options);
  if (!failure) return options;
  const plain = { ...options, draft: 'off' };
  const remaining = options.draft === 'off' ? failure : await findFailure(plain);
  if (remaining) throw new InputError(remaining.message);
  return { ...plain, whyNoDrafter: `With the drafter, ${failure.message}` };
}

/** Names every device that needs more than its limit, and blames the first. */
export function findShortfall(
  devices: SnapshotDevice[],
  limits: number[],
  limit: 'budget' | 'free memory',
): SnapshotFailure | undefined {
  const shortfalls = devices.flatMap(({ name, weightBytes, cacheBytes, computeBytes }, device) => {
    const needed = weightBytes + cacheBytes + computeBytes;
    const excess = needed - (limits[device] ?? Infinity);
    if (excess <= 0) return [];
    return { device, text: `${name} needs ${formatBytes(needed)}, ${formatBytes(excess)} over its ${limit}` };
  });
  const causes = shortfalls.map(({ text }) => text).join('; ');
  const remedy = limit === 'budget' ? 'Raise the memory budget' : 'Change the split';
  const message = `${causes}. ${remedy}, shorten the context, or keep layers on the host.`;
  return shortfalls[0] && { message, device: shortfalls[0].device };
}

/** Each shard's part of the memory of its card or machine, where the driver reports it. */
export function totalMemory({ devices }: NativeOptions, machine: Machine): (number | undefined)[] {
  const present = machine.devices();
  return devices.map(({ backendName }) => {
    const total = present.find(({ name }) => name === backendName)?.totalBytes;
    return total ? Math.floor(total / shardsOn(backendName, devices)) : undefined;
  });
}

/** The CPU and integrated GPUs can swap, and some drivers report no figure. */
export function freeMemory({ devices }: NativeOptions, machine: Machine): number[] {
  const cards = machine.devices().filter(({ kind, freeBytes }) => kind === 'gpu' && freeBytes > 0);
  return devices.map(({ backendName }) => {
    const free = cards.find(({ name }) => name === backendName)?.freeBytes ?? Infinity;
    return free / shardsOn(backendName, devices);
  });
}

const shardsOn = (backendName: string, devices: NativeOptions['devices']): number =>
  devices.filter((device) => device.backendName === backendName).length;
