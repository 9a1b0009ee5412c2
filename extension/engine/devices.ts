import { freemem } from 'node:os';
import { backendOf, type DeviceInfo } from '../protocol/engine-api';
import { InputError } from '../protocol/errors';
import type { Addon } from './addon';

/** The machine's devices, under the names that `--devices` takes. */
export function listDevices(addon: Pick<Addon, 'devices'>): DeviceInfo[] {
  return addon.devices().map((device) => (device.kind === 'cpu' ? { ...device, name: 'cpu' } : device));
}

/** ggml reports all of the host's memory as free. */
export const withFreeHostMemory = (device: DeviceInfo): DeviceInfo =>
  device.kind === 'cpu' ? { ...device, freeBytes: Math.min(device.freeBytes, freemem()) } : device;

/** The named devices, in any letter case. Without names: every graphics card, else an integrated GPU, else the CPU. */
export function chooseDevices(names: string[] | undefined, present: DeviceInfo[]): DeviceInfo[] {
  if (!names) return defaultDevices(present);
  return names.map((name) => {
    // CPU shards are shown as CPU0, CPU1 and so on, and may be named so too.
    const wanted = name.toLowerCase().replace(/^cpu\d+$/, 'cpu');
    const device = present.find((candidate) => candidate.name.toLowerCase() === wanted);
    if (device) return device;
    throw new InputError(
      `There is no device "${name}" on this machine. Choose from: ${present.map((other) => other.name).join(', ')}. ` +
        'Name cpu several times for several CPU shards.',
    );
  });
}

function defaultDevices(present: DeviceInfo[]): DeviceInfo[] {
  const ofKind = (kind: DeviceInfo['kind']): DeviceInfo[] => present.filter((device) => device.kind === kind);
  const cards = ofKind('gpu');
  // CUDA and Vulkan list the same cards, and ggml lists the faster backend first.
  const [first] = cards;
  if (first) return cards.filter((card) => backendOf(card) === backendOf(first));
  return [...ofKind('integrated'), ...ofKind('cpu')].slice(0, 1);
}
