import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import type { NativeOptions } from '../../../extension/engine/addon';
import { optionsThatFit } from '../../../extension/engine/fit/fit';
import { scratchFolder } from '../../support/scratch-folder';

const GiB = 2 ** 30;
const layers = 40;
const card = (name: string, free: number) => ({
  name,
  kind: 'gpu' as const,
  freeBytes: free * GiB,
  totalBytes: 16 * GiB,
  description: '',
});

/** Cards with 12 and 3 GiB free. Weights and 1 GiB of cache for 8192 tokens follow the shares, and each card needs half a GiB besides. */
function machineFor(weights: number, experts = 0) {
  const nodes = [
    { name: `blk.${layers - 1}.ffn_up.weight`, op: 'NONE' },
    ...(experts ? [{ name: '', op: 'MUL_MAT_ID' }] : []),
  ];
  return {
    devices: () => [card('CUDA0', 12), card('CUDA1', 3)],
    cores: () => 1,
    Projector: { isForImages: () => true },
    plan({ devices, context = 8192, gpuLayers = layers, expertsOnHost }: NativeOptions) {
      const total = devices.reduce((sum, { share }) => sum + share, 0);
      const bytes = devices.map(({ name, share }) => {
        const part = (GiB * (share / total) * gpuLayers) / layers;
        const weightBytes = (weights + (expertsOnHost ? 0 : experts)) * part;
        return { name, weightBytes, cacheBytes: (context / 8192) * part, computeBytes: GiB / 2 };
      });
      return Promise.resolve({ tokens: 1, devices: bytes, buffers: [], nodes, collectives: [] });
    },
  };
}

const fit = (machine, config = {}, purpose = 'load') => optionsThatFit({ model: 'm', ...config }, machine, purpose);

describe('cards with 12 and 3 GiB free', () => {
  it('share a model that fits by their free memory, and it gives nothing up', async () => {
    const { devices, fitsWith, context } = await fit(machineFor(6));
    expect([devices[0].share / devices[1].share, fitsWith, context]).toEqual([4, undefined, undefined]);
  });

  it.each([
    [11, 0, 'a split of 87,13 and a context of 4096'],
    [5, 40, 'a split of 87,13, a context of 4096 and the experts on the host'],
    [39, 0, 'a split of 87,13, a context of 4096 and only 12 of its layers on the devices'],
  ])('take %d GiB and %d of experts, and a context for completion too, with %s', async (weights, experts, fitsWith) => {
    const machine = machineFor(weights, experts);
    const options = await fit(machine);
    expect(options.fitsWith).toBe(fitsWith);
    const needs = (await machine.plan(options)).devices.map(
      (one) => (one.weightBytes + 2 * (one.cacheBytes + one.computeBytes)) / GiB,
    );
    // Half a GiB, or an eighth, is left to the backend.
    expect([needs[0] <= 11.5, needs[1] <= 2.625]).toEqual([true, true]);
  });

  it("leave room for completion's context beside a model that just fits, unless the client wants none", async () => {
    expect(await fit(machineFor(9))).toMatchObject({ fitsWith: 'a split of 87,13' });
    expect(await fit(machineFor(9), { roomFor: [] })).not.toHaveProperty('fitsWith');
  });

  it("count completion's context at its own size, however large chat's is", async () => {
    const large = { context: 32768, split: [4, 1] };
    expect(await fit(machineFor(3), large)).not.toHaveProperty('fitsWith');
    expect(await fit(machineFor(3), { ...large, flashAttention: false })).toHaveProperty('gpuLayers');
  });

  it('still take a model that is set to leave no room', async () => {
    const config = { split: [4, 1], context: 8192, gpuLayers: 40 };
    expect(await fit(machineFor(9), config)).toMatchObject({ context: 8192, gpuLayers: 40, draft: undefined });
  });

  it('leave room on the first for the projector beside a model, and for encoding an image', async () => {
    const folder = scratchFolder();
    const config = { model: join(folder, 'model.gguf'), devices: ['CUDA0'], context: 4096 };
    const layersOn = async (more = {}) => (await fit(machineFor(9.5), { ...config, ...more })).gpuLayers;
    expect(await layersOn()).toBeUndefined();

    writeFileSync(join(folder, 'mmproj.gguf'), '');
    truncateSync(join(folder, 'mmproj.gguf'), GiB / 4);
    expect(await layersOn()).toBe(38);
    expect(await layersOn({ memory: [10.5 * GiB] })).toBe(38);
    expect(await layersOn({ roomFor: ['completion'] })).toBeUndefined();
  });

  it('keep what the user has set', async () => {
    const options = await fit(machineFor(20), { context: 8192, split: [1, 1] });
    expect(options).toMatchObject({ context: 8192, devices: [{ share: 1 }, { share: 1 }], gpuLayers: 6 });
  });

  it('say otherwise which is short, by how much, and what would fit', async () => {
    await expect(fit(machineFor(6), { split: [1, 1], context: 8192, gpuLayers: 40 })).rejects.toThrow(
      'CUDA1 needs 4 GiB, 1.4 GiB over its spare memory. It would fit with a split of 84,16.',
    );
    await expect(fit(machineFor(4000))).rejects.toThrow(/CUDA1 needs .* Free some memory, or choose a smaller model.$/);
  });

  it('can still be planned for as asked, or be given a budget above their free memory', async () => {
    expect(await fit(machineFor(40), {}, 'plan')).not.toHaveProperty('fitsWith');
    expect(await fit(machineFor(14), { memory: [16 * GiB, 4 * GiB] })).not.toHaveProperty('fitsWith');
  });
});
