import { formatBytes } from '../../protocol/bytes';
import { usedBytes, type SnapshotDevice, type SnapshotFailure } from '../../protocol/snapshot';
import type { Addon, NativeOptions } from '../addon';

type Machine = Pick<Addon, 'devices'>;

/** Names every device that needs more than its limit. */
export function describeShortfall(
  devices: SnapshotDevice[],
  limits: number[],
  limit: 'budget' | 'free memory',
): string {
  const causes = devices.flatMap((device, index) => {
    const excess = usedBytes(device) - (limits[index] ?? Infinity);
    return excess > 0
      ? `${device.name} needs ${formatBytes(usedBytes(device))}, ${formatBytes(excess)} over its ${limit}`
      : [];
  });
  return `${causes.join('; ')}.`;
}

/** Blames the first device that is over its budget. */
export function findShortfall(devices: SnapshotDevice[], budgets: number[]): SnapshotFailure | undefined {
  const device = devices.findIndex((candidate, index) => usedBytes(candidate) > (budgets[index] ?? Infinity));
  const remedy = 'Raise the memory budget, shorten the context, or keep layers on the host.';
  return device < 0 ? undefined : { message: `${describeShortfall(devices, budgets, 'budget')} ${remedy}`, device };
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
