import { InputError } from '../../../errors/errors';
import { maxDefaultContext } from '../../../protocol/options/table';
import type { SnapshotDevice } from '../../../protocol/snapshot';
import type { Addon, NativeOptions } from '../../addon';
import { describeDevice, ggmlNameOf } from '../../devices/devices';

/**
 * Refuses a long context whose cache this machine's memory cannot hold. The system would grant it, and then swap or
 * kill a process while llama.cpp clears it. Weights do not count, since the system can read them again.
 */
export async function refuseContextBeyondHost(
  options: NativeOptions,
  machine: Pick<Addon, 'devices' | 'dryRun'>,
): Promise<void> {
  const { context = 0, kvOnHost, gpuLayers } = options;
  if (context <= maxDefaultContext) return;
  const present = machine.devices();
  const hasOwnMemory = options.devices.map(({ ggmlName }) =>
    present.some((device) => ggmlNameOf(device) === ggmlName && ['gpu', 'remote'].includes(device.kind)),
  );
  const leavesCacheOnHost = kvOnHost || gpuLayers !== undefined;
  if (hasOwnMemory.every(Boolean) && !leavesCacheOnHost) return;

  // A dry run counts only what is on devices, so the whole cache shows only if all of it is put there.
  const { devices } = await machine.dryRun(options, 1);
  const whole = leavesCacheOnHost
    ? await machine.dryRun({ ...options, kvOnHost: false, gpuLayers: undefined }, 1)
    : null;
  const inHostMemory = devices.filter((_, index) => !hasOwnMemory[index]);
  const leftOnHost = whole ? sum(whole.devices, 'cacheBytes') - sum(devices, 'cacheBytes') : 0;
  const bytes = leftOnHost + sum(inHostMemory, 'cacheBytes') + sum(inHostMemory, 'computeBytes');
  const host = present.find(({ kind }) => kind === 'cpu');
  const freeBytes = host ? describeDevice(host).freeBytes : Infinity;
  if (bytes <= freeBytes) return;
  throw new InputError({ code: 'contextBeyondHost', context, neededBytes: bytes, freeBytes });
}

const sum = (devices: SnapshotDevice[], part: 'cacheBytes' | 'computeBytes'): number =>
  devices.reduce((bytes, device) => bytes + device[part], 0);
