import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { EngineConfig } from '../../extension/protocol/options/engine-config';
import { cpus, TestEngine } from '../support/engine';
import { writeRandomModel } from '../support/random-model';

const engine = new TestEngine();
afterAll(() => engine.close());

// It multiplies a part of each query, whose rows thus have gaps, by a matrix per head. A single matrix can be repacked.
describe.each([1, 4])('latent attention in Q4_0, with %i heads,', (heads) => {
  const model = join(engine.folder, `${heads}.gguf`);
  const shape = { layers: 2, width: 128, feedForward: 128, heads, kvHeads: 1 };
  beforeAll(() => writeRandomModel(model, { architecture: 'deepseek2', type: 'q4_0', ...shape }));

  // The reference of `verify` does not repack.
  it.each<[string, Partial<EngineConfig>]>([
    ['on one device', { devices: cpus(1) }],
    ['in layer mode', { devices: cpus(2), mode: 'layer' }],
    ['in tensor mode', { devices: cpus(2) }],
    ['on four shards', { devices: cpus(4) }],
    ['with a layer on the host', { devices: cpus(2), gpuLayers: 2 }],
  ])('has the right logits %s', async (_, options) => {
    const verdict = await engine.call('verify', { config: { model, threads: 1, context: 256, ...options } });
    expect(verdict).toMatchObject({ ok: true });
    expect(verdict.tolerance).toBeLessThan(0.01);
  });
});
