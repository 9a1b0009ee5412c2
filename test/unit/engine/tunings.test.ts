import { createHash } from 'node:crypto';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { pickFastest } from '../../../extension/engine/placement/tune';
import { recallTuning, rememberTuning, tuningsFolder } from '../../../extension/engine/placement/tunings';
import { scratchFolder } from '../../support/scratch-folder';

const machineOf = (cards: number) => ({
  devices: () => Array.from({ length: cards }, (_, index) => ({ name: `CUDA${index}`, description: '' })),
});
const machine = machineOf(2);
const single = { mode: 'single', devices: ['CUDA1'] };
const layer = { mode: 'layer', devices: ['CUDA0', 'CUDA1'] };

describe('a measured winner', () => {
  let model: string;
  const recall = (options = {}, on = machine) => recallTuning({ model, ...options }, on);

  beforeEach(async () => {
    const folder = scratchFolder();
    writeFileSync((model = join(folder, 'model.gguf')), 'weights');
    for (const variable of ['XDG_DATA_HOME', 'LOCALAPPDATA', 'HOME']) vi.stubEnv(variable, folder);
    await rememberTuning({ model }, machine, single);
  });
  afterEach(() => vi.unstubAllEnvs());

  it('holds for the context and the cache type that it was measured with, and for a short context', async () => {
    expect(await recall({ context: 512 })).toEqual(single);
    expect(await recall({ context: 32768 })).toBeUndefined();
    expect(await recall({ cacheType: ['q8_0', 'q8_0'] })).toBeUndefined();
    await rememberTuning({ model, context: 32768 }, machine, layer);
    expect([await recall({ context: 32768 }), await recall()]).toEqual([layer, single]);
  });

  it('is read from a file of version 1, until a new measurement replaces it', async () => {
    const devices = machine.devices().map(({ name }) => [name, '']);
    const facts = JSON.stringify([model, 7, devices, 3, null, false, false, 'off']);
    const name = `${createHash('sha256').update(facts).digest('hex').slice(0, 32)}.json`;
    writeFileSync(join(tuningsFolder(), name), JSON.stringify({ version: 1, model, winner: layer }));
    expect(await recall({ threads: 3, context: 32768 })).toEqual(layer);
    await rememberTuning({ model, threads: 3 }, machine, single);
    expect(await recall({ threads: 3 })).toEqual(single);
  });

  it('does not hold for other cards, other settings or a changed model', async () => {
    expect([await recall({}, machineOf(3)), await recall({ cudaFastPaths: 'on' })]).toEqual([undefined, undefined]);
    writeFileSync(model, 'other weights');
    expect(await recall()).toBeUndefined();
  });

  it.each(['{"version":1,"winn', '{"version":2}'])('is passed over if its file says %s', async (text) => {
    writeFileSync(join(tuningsFolder(), readdirSync(tuningsFolder())[0]), text);
    expect(await recall()).toBeUndefined();
  });
});

it('tune keeps to the simpler mode unless another is clearly faster', () => {
  const winner = (...times: (number | undefined)[]) =>
    pickFastest(times.map((seconds, index) => ({ mode: index, speed: seconds && { seconds } })))?.mode;
  expect([winner(10, 11, 9.9), winner(10, 11, 9), winner(undefined, 11, 12)]).toEqual([0, 2, 1]);
  expect(winner(undefined, undefined)).toBeUndefined();
});
