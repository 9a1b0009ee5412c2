import type { DeviceInfo } from '../protocol/engine-api';
import { InputError } from '../protocol/errors';
import type { Addon } from './addon';

/** The machine's devices, under the names that `--devices` takes. */
export function listDevices(addon: Pick<Addon, 'devices'>): DeviceInfo[] {
  return addon.devices().map((device) => (device.kind === 'cpu' ? { ...device, name: 'cpu' } : device));
}

/** The named devices, in any letter case. Without names: every graphics card, else an integrated GPU, else the CPU. */
export function chooseDevices(names: string[] | undefined, present: DeviceInfo[]): DeviceInfo[] {
  if (!names) return defaultDevices(present);
  return names.map((name) => {
    const device = present.find((candidate) => candidate.name.toLowerCase() === name.toLowerCase());
    if (device) return device;
    throw new InputError(
      `There is no device "${name}" on this machine. Choose from: ${present.map((other) => other.name).join(', ')}. ` +
        'Name cpu several times for several CPU shards.',
    );
  });
}

function defaultDevices(present: DeviceInfo[]): DeviceInfo[] {
  const ofKind = (kind: DeviceInfo['kind']): DeviceInfo[] => present.filter((device) => device.kind === kind);
  const backendOf = (device: DeviceInfo | undefined): string | undefined => device?.name.replace(/\d+$/, '');
  const cards = ofKind('gpu');
  // CUDA and Vulkan list the same cards, and ggml lists the faster backend first.
  if (cards.length > 0) return cards.filter((card) => backendOf(card) === backendOf(cards[0]));
  return [...ofKind('integrated'), ...ofKind('cpu')].slice(0, 1);
}
