import type { Arrangement, DeviceInfo } from '../../../protocol/engine-api';
import { maxDevices } from '../../../protocol/options/value-types';
import type { Addon } from '../../addon';
import { chooseDevices, listDevices, maxLayerDevices } from '../../devices/devices';

/** The ways to run a model on the named devices, or else on the machine's, simplest first. */
export function arrangements(
  names: string[] | undefined,
  machine: Pick<Addon, 'devices' | 'numaNodes'>,
): Arrangement[] {
  const chosen = chooseDevices(names, listDevices(machine));
  const largest = chosen.reduce((best, device) => (hasMoreMemory(device, best) ? device : best));
  const single = { mode: 'single' as const, devices: [largest.name] };

  const cpuShards = Math.min(maxDevices, Math.max(2, machine.numaNodes()));
  const hasOnlyCpu = !names && largest.kind === 'cpu';
  const devices = hasOnlyCpu ? Array<string>(cpuShards).fill('cpu') : chosen.map(({ name }) => name);
  if (devices.length === 1) return [single];
  const tensor = { mode: 'tensor' as const, devices };
  return devices.length > maxLayerDevices ? [single, tensor] : [single, { mode: 'layer', devices }, tensor];
}

/** A card comes before the CPU, whatever their memory. */
function hasMoreMemory(device: DeviceInfo, other: DeviceInfo): boolean {
  const [isCpu, isOtherCpu] = [device.kind === 'cpu', other.kind === 'cpu'];
  return isCpu === isOtherCpu ? device.freeBytes > other.freeBytes : isOtherCpu;
}
