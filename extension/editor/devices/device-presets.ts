import { formatBytes } from '../../base/bytes';
import { type DeviceInfo } from '../../protocol/engine-api';

export interface DevicePreset {
  label: string;
  detail: string;
  /** As `shardscope.devices` takes it; empty leaves the choice to the engine. */
  value: string;
}

const cpuShardCounts = [2, 3, 4];

/** The ways to use these devices that most people want. */
export function devicePresets(devices: DeviceInfo[]): DevicePreset[] {
  const hasCpu = devices.some(({ kind }) => kind === 'cpu');
  return [
    { label: 'Automatic', detail: 'The graphics cards that suit the model, or else the CPU', value: '' },
    ...backendsOf(devices.filter(({ kind }) => kind === 'gpu')).map(([backend, cards]) => ({
      label: `All ${cards.length} ${backend} devices`,
      detail: `One shard on each; ${formatBytes(cards.reduce((sum, card) => sum + card.freeBytes, 0))} free in all`,
      value: cards.map(({ name }) => name).join(','),
    })),
    ...devices.map((device) => ({ label: device.name, detail: describeDevice(device), value: device.name })),
    ...(hasCpu ? cpuShardCounts : []).map((count) => ({
      label: `${count} CPU shards`,
      detail: 'Each with its own part of the model and its own threads',
      value: Array<string>(count).fill('cpu').join(','),
    })),
  ];
}

export function describeDevice({ description, freeBytes, totalBytes }: DeviceInfo): string {
  return `${description}; ${formatBytes(freeBytes)} free of ${formatBytes(totalBytes)}`;
}

/** Those with several cards. */
function backendsOf(cards: DeviceInfo[]): [string, DeviceInfo[]][] {
  return [...new Set(cards.map(({ backend }) => backend))]
    .map((backend): [string, DeviceInfo[]] => [backend, cards.filter((card) => card.backend === backend)])
    .filter(([, ofBackend]) => ofBackend.length > 1);
}
