import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { loadAddon } from '../../extension/engine/addon';
import { tryPathHere } from '../../extension/engine/devices/all-reduce/trials';
import { Workers } from '../../extension/engine/devices/workers';
import { ModelPool } from '../../extension/engine/pool/model-pool';
import { dist } from '../../scripts/lib/paths';
import { cpus, normalisedSquaredError, someTokens, TestEngine } from '../support/engine';
import { writeRandomModel } from '../support/random-model';

const reference = new TestEngine();
const model = join(reference.folder, 'model.gguf');
beforeAll(() => writeRandomModel(model, { contextLength: 4096 }));
afterAll(() => reference.close());

// The pool logs its files for the engine's clients.
vi.spyOn(console, 'error').mockReturnValue();

const addon = loadAddon(dist);
const devices = () => [{ ...addon.describeDevice('CPU'), backend: 'CPU' }];
const newPool = () =>
  new ModelPool(
    new Workers({ ...addon, devices, tryPath: (trial) => tryPathHere(addon, trial), speedOf: async () => undefined }),
  );

function windowOn(pool: ModelPool) {
  const job = { client: Symbol(), signal: new AbortController().signal, report() {} };
  return {
    load: (config) => pool.use({ role: 'chat', config: { model, threads: 1, ...config } }, job, (loaded) => loaded),
    close: () => pool.dropClaimsOf(job.client),
  };
}

it.each([1, 3])('gives two contexts one copy of the weights and the right logits, on %i devices', async (count) => {
  const pool = newPool();
  const [one, other] = [windowOn(pool), windowOn(pool)];
  const config = { model, threads: 1, devices: cpus(count), flashAttention: true };
  const [short, long] = await Promise.all([
    one.load({ ...config, context: 256 }),
    other.load({ ...config, context: 1024 }),
  ]);
  expect(long.native).toBe(short.native);
  expect([short, long].map((loaded) => loaded.infoFor('chat').context)).toEqual([256, 1024]);

  one.close();
  const tokens = someTokens(600);
  const context = await long.openContext();
  for (let at = 0; at < 599; at += 200) await context.process(tokens.slice(at, Math.min(at + 200, 599)), 0);
  const actual = new Float32Array(new Uint8Array(await context.logits(tokens.slice(599))).buffer);
  const expected = await reference.logits({ ...config, devices: cpus(1), context: 1024 }, tokens, 1);
  expect(normalisedSquaredError([actual], expected.slice(-1))).toBeLessThan(1e-4);

  context.dispose();
  other.close();
  expect(() => long.native.describe()).toThrow();
});

it('says that the model is at fault if a context cannot be made after the load', async () => {
  const window = windowOn(newPool());
  const loaded = await window.load({ devices: cpus(2), context: 256, maxBuffer: 2 ** 18, draft: 'off' });
  await expect(loaded.openContext({ size: 8192 })).rejects.toMatchObject({
    name: 'ModelError',
    message: expect.stringContaining('could not be made'),
  });
  window.close();
});

it('loads again where the plan holds for one size of context only', async () => {
  const pool = newPool();
  const windows = [windowOn(pool), windowOn(pool)];
  const config = { devices: cpus(2), flashAttention: false };
  const [short, long] = await Promise.all(
    windows.map((window, index) => window.load({ ...config, context: 256 << index })),
  );
  expect(long.native).not.toBe(short.native);
  for (const window of windows) window.close();
});

it('frees the weights for other ones, though a window with another context has them too', async () => {
  const pool = newPool();
  const [one, other] = [windowOn(pool), windowOn(pool)];
  const first = await one.load({ context: 256 });
  await other.load({ context: 512 });
  await one.load({ context: 256, devices: cpus(2) });
  expect(() => first.native.describe()).toThrow();
  one.close();
});
