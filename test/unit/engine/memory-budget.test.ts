import { describe, expect, it } from 'vitest';
import type { NativeOptions } from '../../../extension/engine/addon';
import { optionsThatFit } from '../../../extension/engine/memory-budget';

const GiB = 2 ** 30;
const card = (name: string, free: number) => ({
  name,
  kind: 'gpu' as const,
  freeBytes: free * GiB,
  totalBytes: 16 * GiB,
  description: '',
});

/** Cards with 12 and 3 GiB free. The weights follow the shares, and each card needs 1 GiB besides. */
function machineFor(weights: number) {
  return {
    devices: () => [card('CUDA0', 12), card('CUDA1', 3)],
    cores: () => 1,
    plan({ devices }: NativeOptions) {
      const total = devices.reduce((sum, { share }) => sum + share, 0);
      const bytes = devices.map(({ name, share }) => ({
        name,
        weightBytes: (weights * GiB * share) / total,
        cacheBytes: GiB / 2,
        computeBytes: GiB / 2,
      }));
      return Promise.resolve({ tokens: 1, devices: bytes, buffers: [], nodes: [], collectives: [] });
    },
  };
}

describe('unlike cards', () => {
  it('get a split that fits', async () => {
    const { devices } = await optionsThatFit({ model: 'm' }, machineFor(10), 'load');
    expect(devices[0].share / devices[1].share).toBe(4);
  });

  it('are refused with the card that is short, and by how much', async () => {
    await expect(optionsThatFit({ model: 'm' }, machineFor(12.5), 'load')).rejects.toThrow(
      /^CUDA1 needs 3.5 GiB, 512 MiB over its free memory\. Change the split/,
    );
  });

  it('can still be planned for, or be given a budget above their free memory', async () => {
    await expect(optionsThatFit({ model: 'm' }, machineFor(40), 'plan')).resolves.toMatchObject({ mode: 'tensor' });
    await expect(
      optionsThatFit({ model: 'm', memory: [16 * GiB, 4 * GiB] }, machineFor(12.5), 'load'),
    ).resolves.toMatchObject({ mode: 'tensor' });
  });
});
