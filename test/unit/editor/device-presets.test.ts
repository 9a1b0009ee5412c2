import { expect, it } from 'vitest';
import { devicePresets } from '../../../extension/editor/devices/device-presets';
import { settingsAtOdds } from '../../../extension/editor/devices/device-settings';
import type { DeviceInfo } from '../../../extension/protocol/engine-api';

const devices = ['CUDA0', 'CUDA1', 'Vulkan0', 'cpu'].map((name): DeviceInfo => ({
  name,
  backend: name.replace(/\d+$/, ''),
  kind: name === 'cpu' ? 'cpu' : 'gpu',
  description: '',
  freeBytes: 1,
  totalBytes: 2,
}));

it('offers each device, CPU shards, and all cards of one backend but never of two', () => {
  expect(devicePresets(devices).map(({ value }) => value)).toEqual([
    '',
    'CUDA0,CUDA1',
    ...devices.map(({ name }) => name),
    'cpu,cpu',
    'cpu,cpu,cpu',
    'cpu,cpu,cpu,cpu',
  ]);
});

it.each([
  ['cpu,cpu,cpu', { split: '3,1', memory: '8GiB,2GiB' }, ['split', 'memory']],
  ['cpu,cpu', { split: '3:1', memory: '8GiB', mode: 'layer' }, ['memory']],
  ['cpu,cpu', { mode: 'single' }, ['mode']],
  ['CUDA0', { split: [3, 1], mode: 'single' }, ['split']],
  ['', { split: '3,1' }, []],
  ['', { split: '1,1,1' }, ['split']],
  ['', { split: '3,1', mode: 'single' }, ['split']],
  ['cpu', { split: 'nonsense', memory: null }, []],
])('choosing %j with %j clears %j', (value, settings, cleared) => {
  expect(settingsAtOdds(value, devices, (name) => settings[name])).toEqual(cleared);
});
