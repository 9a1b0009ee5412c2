import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import type { NativeOptions } from '../../../extension/engine/addon';
import { describeConcessions, optionsThatFit } from '../../../extension/engine/placement/fit/fit';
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
    dryRun({ devices, context = 8192, gpuLayers = layers, expertsOnHost }: NativeOptions) {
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

async function fit(machine, config = {}, purpose = 'load') {
  const options = await optionsThatFit({ model: 'm', ...config }, machine, purpose);
  return options.conceded ? { ...options, fitsWith: describeConcessions(options) } : options;
}

/** One of this many GiB lies beside the model. */
function modelWithProjector(size: number): string {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'mmproj.gguf'), '');
  truncateSync(join(folder, 'mmproj.gguf'), size * GiB);
  return join(folder, 'model.gguf');
}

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
    const needs = (await machine.dryRun(options)).devices.map(
      (one) => (one.weightBytes + 2 * (one.cacheBytes + one.computeBytes)) / GiB,
    );
    // Half a GiB, or an eighth, is left to the backend.
    expect([needs[0] <= 11.5, needs[1] <= 2.625]).toEqual([true, true]);
  });

  it("leave room for completion's context beside a model that just fits, unless the client wants none", async () => {
    expect(await fit(machineFor(9))).toMatchObject({ fitsWith: 'a split of 87,13' });
    expect(await fit(machineFor(9), { reserveFor: [] })).not.toHaveProperty('fitsWith');
  });

  it("count completion's context at its own size, however large chat's is", async () => {
    const large = { context: 32768, split: [4, 1] };
    const layersOn = async (more = {}) => (await fit(machineFor(12), { ...large, ...more })).gpuLayers;
    expect(await layersOn()).toBeGreaterThan(await layersOn({ flashAttention: false }));
  });

  it('still take a model that is set to leave no room', async () => {
    const config = { split: [4, 1], context: 8192, gpuLayers: 40 };
    expect(await fit(machineFor(9), config)).toMatchObject({ context: 8192, gpuLayers: 40, draft: undefined });
  });

  it('move layers for a projector, and for encoding an image, only if the client asks for images', async () => {
    const config = { model: modelWithProjector(1 / 4), devices: ['CUDA0'], context: 4096, memory: [10.5 * GiB] };
    const layersOn = async (weights, more = {}) => (await fit(machineFor(weights), { ...config, ...more })).gpuLayers;
    expect(await layersOn(9.5)).toBeUndefined();
    expect(await layersOn(9.5, { reserveFor: ['images'] })).toBe(38);
    expect(await layersOn(20)).toBe(await layersOn(20, { reserveFor: [] }));
  });

  it('shorten the context for a projector, but keep no split for one that has no room anyway', async () => {
    const alone = { model: modelWithProjector(1 / 4), devices: ['CUDA0'], memory: [11 * GiB] };
    expect((await fit(machineFor(9.5), alone)).fitsWith).toBe('a context of 4096');
    const both = { model: modelWithProjector(3), context: 4096, memory: [6 * GiB, 6 * GiB] };
    expect(await fit(machineFor(10), both)).not.toHaveProperty('fitsWith');
  });

  it.each([
    [10.25, 0],
    [5, 5.25],
  ])("move none of %d GiB and %d of experts for completion's room alone", async (weights, experts) => {
    const config = { devices: ['CUDA0'], context: 4096 };
    expect(await fit(machineFor(weights, experts), config)).not.toHaveProperty('fitsWith');
  });

  it.each([[undefined], [['images']], [[]]])('never keep less in more memory, with room for %j', async (reserveFor) => {
    const config = { model: modelWithProjector(2), reserveFor };
    const kept = [];
    for (let free = 0.75; free < 8; free += 1 / 16) {
      const options = await fit({ ...machineFor(0.5, 0.5), devices: () => [card('CUDA0', free)] }, config);
      kept.push([options.gpuLayers ?? layers, options.context ?? 8192, Number(!options.expertsOnHost)]);
    }
    expect(kept.at(-1)).toEqual([layers, 8192, 1]);
    for (const column of [0, 1, 2]) {
      const values = kept.map((row) => row[column]);
      expect(values).toEqual(values.toSorted((a, b) => a - b));
    }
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
