import { describe, expect, it } from 'vitest';
import { presentHardware } from '../../../extension/engine/placement/hardware';
import { plainOptions } from '../../../extension/engine/placement/native-options';
import { devicesOf } from '../../../extension/engine/placement/placement';
import type { DeviceInfo } from '../../../extension/protocol/engine-api';
import type { EngineConfig } from '../../../extension/protocol/options/engine-config';

const device = (name: string, kind: DeviceInfo['kind'], freeBytes = 100) => ({
  name,
  backend: name.replace(/\d+$/, ''),
  kind,
  freeBytes,
  totalBytes: 100,
  description: '',
});
const cpu = device('CPU', 'cpu');

function resolve(present: DeviceInfo[], config: Partial<EngineConfig> = {}) {
  const whole = { model: 'm', ...config };
  const options = plainOptions(
    whole,
    presentHardware(whole, { devices: () => present, cores: () => 4 }, { processors: 8 }),
  );
  const devices = devicesOf(options);
  return {
    mode: options.stages[0].splits ? 'tensor' : 'single',
    names: devices.map(({ name }) => name),
    shares: devices.map(({ share }) => share),
    threads: devices.map(({ threads }) => threads),
  };
}

describe('without a list of devices', () => {
  it('every card of one backend is used, so that none counts twice', () => {
    const cards = ['CUDA0', 'CUDA1', 'Vulkan0', 'Vulkan1'].map((name) => device(name, 'gpu'));
    expect(resolve([...cards, device('Vulkan2', 'integrated'), cpu])).toMatchObject({
      mode: 'tensor',
      names: ['CUDA0', 'CUDA1'],
    });
    expect(resolve([...cards, cpu], { mode: 'single' }).names).toEqual(['CUDA0']);
  });

  it('an integrated GPU comes before the CPU', () => {
    expect(resolve([device('Vulkan0', 'integrated'), cpu])).toMatchObject({ mode: 'single', names: ['Vulkan0'] });
    expect(resolve([cpu])).toMatchObject({ mode: 'single', names: ['CPU0'] });
  });
});

describe('a list of devices', () => {
  it('is read in any letter case, and as the views show it', () => {
    expect(resolve([device('CUDA0', 'gpu'), cpu], { devices: ['cuda0', 'CPU1', 'cpu'] }).names).toEqual([
      'CUDA0',
      'CPU0',
      'CPU1',
    ]);
  });

  it('shares by free memory, but evenly between like cards', () => {
    const shares = (free: number) => resolve([device('CUDA0', 'gpu', 120), device('CUDA1', 'gpu', free), cpu]).shares;
    expect(shares(30)).toEqual([0.8, 0.2]);
    expect(shares(112)).toEqual([0.5, 0.5]);
  });

  it('takes a thread per core, and never more than there are processors', () => {
    expect([resolve([cpu]).threads, resolve([cpu], { threads: 64 }).threads]).toEqual([[4], [8]]);
  });

  it('divides the threads among CPU shards, which need at least one each', () => {
    const threads = (total: number, mode?: 'layer') =>
      resolve([cpu], { devices: ['cpu', 'cpu', 'cpu'], threads: total, mode }).threads;
    expect([threads(8), threads(2), threads(8, 'layer')]).toEqual([
      [3, 3, 2],
      [1, 1, 1],
      [8, 8, 8],
    ]);
  });
});
