import { utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { adviseOnCuda } from '../../../extension/engine/devices/backends/cuda-advice';
import { markDevices } from '../../../extension/engine/devices/backends/mark-devices';
import { remembered } from '../../../extension/engine/devices/backends/remembered';
import { chooseDevices, describeDevices } from '../../../extension/engine/devices/devices';
import { presentHardware } from '../../../extension/engine/placement/hardware';
import pin from '../../../native/llama.json';
import { scratchFolder } from '../../support/scratch-folder';

describe('the advice on CUDA', () => {
  it.each([
    ['an RTX 4090 under a driver for 13.0', [89], 13000, 13],
    ['an H200, for which that driver cannot compile the PTX of 13.1', [90], 13000, 12],
    ['the same under a newer driver', [90], 13010, 13],
    ['an RTX 3090 under a driver for 12.2', [86], 12020, 12],
    ['an RTX 3090 beside a GTX 1080, which CUDA 13 has dropped', [86, 61], 13010, 12],
  ])('for %s', (_, capabilities, cudaVersion, fetch) => {
    expect(adviseOnCuda({ capabilities, cudaVersion }, pin.cuda)).toMatchObject({ name: `CUDA ${fetch}`, fetch });
  });

  it('is a newer driver if that would help, and else none', () => {
    expect(adviseOnCuda({ capabilities: [75], cudaVersion: 12020 }, pin.cuda)).toEqual({
      name: 'CUDA 12',
      family: 'CUDA',
      reason: "NVIDIA's driver runs CUDA up to 12.2, and these cards need 12.4. Update the driver.",
    });
    expect(adviseOnCuda({ capabilities: [35], cudaVersion: 11040 }, pin.cuda)).toBeUndefined();
  });
});

describe('devices of several backends', () => {
  const device = (name: string, description: string, slot?: string, kind = 'gpu') =>
    ({ name, backend: name.replace(/\d+$/, ''), description, slot, kind, freeBytes: 1000, totalBytes: 1000 }) as const;
  const cpu = device('CPU', 'Xeon', undefined, 'cpu');
  const software = device('Vulkan3', 'llvmpipe (LLVM 15.0.6, 256 bits)');
  const devices = markDevices([
    device('CUDA0', 'RTX', '0000:01:00.0'),
    device('Vulkan0', 'Iris', '0000:00:02.0', 'integrated'),
    device('Vulkan1', 'RTX', '0000:01:00.0'),
    device('Vulkan2', 'Radeon', '0000:02:00.0'),
    software,
    cpu,
  ]);
  const machine = { devices: () => devices, cores: () => 1 };

  it('list a card once, and count its memory once under both names', () => {
    expect(describeDevices(machine).map(({ name, aliases = [] }) => [name, ...aliases].join('='))).toEqual([
      'CUDA0=Vulkan1',
      'Vulkan0',
      'Vulkan2',
      'Vulkan3',
      'cpu',
    ]);
    const { devices } = presentHardware({ model: '', devices: ['CUDA0', 'Vulkan1', 'Vulkan2'] }, machine);
    expect(devices.map(({ freeBytes }) => freeBytes)).toEqual([500, 500, 1000]);
  });

  it('keep the virtual devices of one card apart', () => {
    const virtual = markDevices([
      device('CUDA0', 'H100', '0000:01:00.0-v0'),
      device('CUDA1', 'H100', '0000:01:00.0-v1'),
    ]);
    expect(virtual.map(({ sameAs }) => sameAs)).toEqual([undefined, undefined]);
  });

  it('use neither integrated nor software GPUs beside a card, and software not even alone', () => {
    expect(chooseDevices(undefined, devices)).toMatchObject([{ name: 'CUDA0' }]);
    expect(chooseDevices(undefined, markDevices([software, cpu]))).toMatchObject([{ name: 'CPU' }]);
  });
});

describe("a trial's verdict", () => {
  afterEach(() => {
    vi.unstubAllEnvs();
    vi.useRealTimers();
  });

  function trialGiving(devices: object[]) {
    const folder = scratchFolder();
    const library = join(folder, 'library.so');
    writeFileSync(library, '');
    const trial = vi.fn(async () => ({ devices }));
    return { library, countTrials: () => remembered(folder, library, trial).then(() => trial.mock.calls.length) };
  }

  it('is kept if it is a pass, until the library or the visible cards change', async () => {
    const { library, countTrials } = trialGiving([{ name: 'CUDA0' }]);
    expect([await countTrials(), await countTrials()]).toEqual([1, 1]);
    vi.stubEnv('CUDA_VISIBLE_DEVICES', '1');
    expect(await countTrials()).toBe(2);
    utimesSync(library, 1, 1);
    expect([await countTrials(), await countTrials()]).toEqual([3, 3]);
  });

  it('is kept for a minute if no card was found, and never if one failed', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    const [absent, failed] = [trialGiving([]), trialGiving([{ name: 'CUDA0', failure: 'it has no free memory' }])];
    expect([await failed.countTrials(), await failed.countTrials()]).toEqual([1, 2]);
    expect([await absent.countTrials(), await absent.countTrials()]).toEqual([1, 1]);
    vi.advanceTimersByTime(61_000);
    expect(await absent.countTrials()).toBe(2);
  });
});
