import { describeShortfall, type Shortfall } from '../../../errors/wording/placement';
import { type SnapshotDevice, type SnapshotFailure, usedBytes } from '../../../protocol/snapshot';
import type { Addon, Device, NativeOptions } from '../../addon';
import { ggmlNameOf, hardwareOf } from '../../devices/devices';

type Machine = Pick<Addon, 'devices'>;

/** Left for what a backend allocates by itself, such as cuBLAS's workspace. It aborts if that fails. */
const driverBytes = 512 * 2 ** 20;

export function shortfallOf(devices: SnapshotDevice[], limits: number[], limit: Shortfall['limit']): Shortfall {
  const needs = devices.map((device, index) => ({
    name: device.name,
    neededBytes: usedBytes(device),
    excessBytes: usedBytes(device) - (limits[index] ?? Infinity),
  }));
  return { devices: needs.filter(({ excessBytes }) => excessBytes > 0), limit };
}

/** Blames the first device that is over its budget. */
export function findShortfall(devices: SnapshotDevice[], budgets: number[]): SnapshotFailure | undefined {
  const device = devices.findIndex((candidate, index) => usedBytes(candidate) > (budgets[index] ?? Infinity));
  const remedy = 'Raise the memory budget, shorten the context, or keep layers on the host.';
  return device < 0
    ? undefined
    : { message: `${describeShortfall(shortfallOf(devices, budgets, 'budget'))} ${remedy}`, device };
}

/** Each shard's part of the memory of its card or machine, where the driver reports it. */
export function totalMemory(options: NativeOptions, machine: Machine): (number | undefined)[] {
  return partsOf(options, machine, ({ totalBytes }) => totalBytes).map((bytes) => Math.floor(bytes) || undefined);
}

/** The CPU and integrated GPUs can swap, and some drivers report no figure. */
export function spareMemory(options: NativeOptions, machine: Machine): number[] {
  const free = ({ kind, freeBytes }: Device): number =>
    kind === 'gpu' || kind === 'remote' ? freeBytes - Math.min(driverBytes, freeBytes / 8) : 0;
  return partsOf(options, machine, free).map((bytes) => bytes || Infinity);
}

/** Shards on the same hardware have equal parts of it. A card that is only imagined has 0. */
function partsOf({ devices }: NativeOptions, machine: Machine, bytesOf: (device: Device) => number): number[] {
  const present = machine.devices();
  const used = devices.map((shard) => present.find((device) => ggmlNameOf(device) === shard.ggmlName));
  return used.map((device) =>
    device ? bytesOf(device) / used.filter((other) => other && hardwareOf(other) === hardwareOf(device)).length : 0,
  );
}
