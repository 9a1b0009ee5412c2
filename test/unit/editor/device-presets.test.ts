import { expect, it } from 'vitest';
import { devicePresets } from '../../../extension/editor/pickers/device-presets';
import type { DeviceInfo } from '../../../extension/protocol/engine-api';

it('offers each device, CPU shards, and all cards of one backend but never of two', () => {
  const devices = ['CUDA0', 'CUDA1', 'Vulkan0', 'cpu'].map((name): DeviceInfo => ({
    name,
    kind: name === 'cpu' ? 'cpu' : 'gpu',
    description: '',
    freeBytes: 1,
    totalBytes: 2,
  }));
  expect(devicePresets(devices).map(({ value }) => value)).toEqual([
    '',
    'CUDA0,CUDA1',
    ...devices.map(({ name }) => name),
    'cpu,cpu',
    'cpu,cpu,cpu',
    'cpu,cpu,cpu,cpu',
  ]);
});
