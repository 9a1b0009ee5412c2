import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { cacheTypes } from '../../extension/protocol/options/table';
import { cpus, TestEngine } from '../support/engine';
import { writeRandomModel } from '../support/random-model';

const engine = new TestEngine();
afterAll(() => engine.close());

// x86 does not repack Q8_0, so all unsharded runs of it agree bit for bit, however they are batched.
describe('verify, on a Q8_0 model on three shards,', () => {
  const model = join(engine.folder, 'model.gguf');
  beforeAll(() =>
    writeRandomModel(model, { type: 'q8_0', layers: 6, width: 192, feedForward: 384, heads: 3, kvHeads: 3 }),
  );

  it.each(cacheTypes)('matches with a cache of %s', async (type) => {
    const verdict = await engine.call('verify', {
      config: { model, devices: cpus(3), threads: 1, context: 256, cacheType: [type, type] },
    });
    expect(verdict).toMatchObject({ ok: true });
    // Quantised weights alone make more noise than float ones may.
    expect(verdict.tolerance).toBeGreaterThan(1e-3);
  });
});
