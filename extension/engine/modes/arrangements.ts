import type { Arrangement, DeviceInfo } from '../../protocol/engine-api';
import { maxDevices } from '../../protocol/engine-config';
import type { Addon } from '../addon';
import { chooseDevices, listDevices } from '../devices';

/** The ways to run a model on the named devices, or else on the machine's, simplest first. */
export function arrangements(
  names: string[] | undefined,
  machine: Pick<Addon, 'devices' | 'numaNodes'>,
): Arrangement[] {
  const chosen = chooseDevices(names, listDevices(machine));
  const roomiest = chosen.reduce((best, device) => (isRoomier(device, best) ? device : best));
  const single = { mode: 'single' as const, devices: [roomiest.name] };

  const cpuShards = Math.min(maxDevices, Math.max(2, machine.numaNodes()));
  const hasOnlyCpu = !names && roomiest.kind === 'cpu';
  const devices = hasOnlyCpu ? Array<string>(cpuShards).fill('cpu') : chosen.map(({ name }) => name);
  return devices.length === 1 ? [single] : [single, { mode: 'layer', devices }, { mode: 'tensor', devices }];
}

/** A card comes before the CPU, whatever their memory. */
function isRoomier(device: DeviceInfo, other: DeviceInfo): boolean {
  const [isCpu, isOtherCpu] = [device.kind === 'cpu', other.kind === 'cpu'];
  return isCpu === isOtherCpu ? device.freeBytes > other.freeBytes : isOtherCpu;
}
