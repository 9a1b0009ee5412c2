import { createHash } from 'node:crypto';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import type { NativeOptions } from '../../../extension/engine/addon';
import { arrangements } from '../../../extension/engine/placement/modes/arrangements';
import { withModeChosen } from '../../../extension/engine/placement/modes/automatic';
import { pickFastest } from '../../../extension/engine/placement/modes/tune';
import { rememberTuning } from '../../../extension/engine/placement/modes/tunings';
import { userDataFolder } from '../../../extension/platform/paths';
import type { EngineConfig } from '../../../extension/protocol/options/engine-config';

const GiB = 2 ** 30;
const cpu = { name: 'CPU', kind: 'cpu' as const, freeBytes: 64 * GiB, totalBytes: 64 * GiB, description: '' };

/** Cards with this much free, and a model of 32 layers that is one matrix. Each context takes 1 GiB of each card. */
function machineOf(free: number[], weights: number, { experts = 1, numaNodes = 1 } = {}) {
  const cards = free.map((size, index) => ({
    ...cpu,
    name: `CUDA${index}`,
    backend: 'CUDA',
    kind: 'gpu' as const,
    freeBytes: size * GiB,
  }));
  return {
    devices: () => [...cards, cpu],
    cores: () => 2,
    numaNodes: () => numaNodes,
    tryPath: ({ allReduce }) =>
      Promise.resolve({ microseconds: allReduce.startsWith('cuda') ? 20 : 60, promptMicroseconds: 1000 }),
    dryRun({ devices, mode }: NativeOptions) {
      const total = devices.reduce((sum, { share }) => sum + share, 0);
      const shards = devices.map(({ share }, device) => ({ device, bytes: (weights * GiB * share) / total }));
      return Promise.resolve({
        devices: shards.map(({ bytes }) => ({ weightBytes: bytes, cacheBytes: GiB / 2, computeBytes: GiB / 2 })),
        nodes: [
          { op: 'NONE', shape: [1, 1, experts], split: { kind: 'split' }, shards },
          { op: experts > 1 ? 'MUL_MAT_ID' : 'MUL_MAT', shape: [1, 1], sources: [0] },
        ],
        collectives: Array(mode === 'tensor' ? 64 : 0),
      });
    },
  };
}

let folder: string;
let model: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'shardscope-modes-'));
  writeFileSync((model = join(folder, 'model.gguf')), 'weights');
  for (const variable of ['XDG_DATA_HOME', 'LOCALAPPDATA', 'HOME']) vi.stubEnv(variable, folder);
});
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(folder, { recursive: true });
});

async function choose(machine, options: Partial<EngineConfig> = {}) {
  const { mode = 'auto', devices = [] } = await withModeChosen({ model, ...options }, machine);
  return `${mode} ${devices.join()}`.trim();
}

describe('without a measurement, auto takes', () => {
  it.each([
    ['the largest card for a small model', machineOf([8, 24], 1), 'single CUDA1'],
    ['tensor mode for a large one', machineOf([24, 24], 18), 'tensor CUDA0,CUDA1'],
    ['one card for a mixture that reads little of itself', machineOf([24, 24], 18, { experts: 16 }), 'single CUDA0'],
    ['layer mode if that mixture needs two', machineOf([24, 24], 30, { experts: 16 }), 'layer CUDA0,CUDA1'],
    ['layer mode if only one context would fit on a card', machineOf([4, 4], 2.5), 'layer CUDA0,CUDA1'],
    ['tensor mode, whose load will say what is short, if nothing fits', machineOf([4, 4], 30), 'tensor CUDA0,CUDA1'],
    ['no part with a single card', machineOf([24], 18), 'auto'],
    ['no part without one', machineOf([], 18), 'auto'],
  ])('%s', async (_, machine, expected) => expect(await choose(machine)).toBe(expected));

  it('tensor mode sooner if the cards take the sums', async () => {
    const machine = machineOf([24, 24], 3);
    expect(await choose(machine)).toBe('single CUDA0');
    expect(await choose(machine, { cudaFastPaths: 'on' })).toBe('tensor CUDA0,CUDA1');
  });

  it.each([{ devices: ['CUDA0', 'CUDA1'] }, { mode: 'layer' }, { split: [1, 1] }, { memory: [GiB, GiB] }])(
    'no part with %j',
    async (options) =>
      expect(await withModeChosen({ model, ...options }, machineOf([24, 24], 1))).toEqual({ model, ...options }),
  );
});

describe('a measured winner', () => {
  const machine = machineOf([24, 24], 18);
  beforeEach(() => rememberTuning({ model }, machine, { mode: 'single', devices: ['CUDA1'] }));

  it('overrules the estimate', async () => expect(await choose(machine, { context: 512 })).toBe('single CUDA1'));

  it('holds for the context and the cache type that it was measured with', async () => {
    expect(await choose(machine, { context: 32768 })).not.toBe('single CUDA1');
    expect(await choose(machine, { cacheType: ['q8_0', 'q8_0'] })).not.toBe('single CUDA1');
    await rememberTuning({ model, context: 32768 }, machine, { mode: 'layer', devices: ['CUDA0', 'CUDA1'] });
    expect(await choose(machine, { context: 32768 })).toBe('layer CUDA0,CUDA1');
    expect(await choose(machine)).toBe('single CUDA1');
  });

  it('is read from a file of version 1, until a new measurement replaces it', async () => {
    const devices = machine.devices().map(({ name }) => [name, '']);
    const facts = JSON.stringify([model, 7, devices, 3, null, false, false, 'off']);
    const name = `${createHash('sha256').update(facts).digest('hex').slice(0, 32)}.json`;
    const winner = { mode: 'layer', devices: ['CUDA0', 'CUDA1'] };
    writeFileSync(join(userDataFolder(), 'tuned', name), JSON.stringify({ version: 1, model, winner }));
    expect(await choose(machine, { threads: 3, context: 32768 })).toBe('layer CUDA0,CUDA1');
    await rememberTuning({ model, threads: 3 }, machine, { mode: 'single', devices: ['CUDA1'] });
    expect(await choose(machine, { threads: 3 })).toBe('single CUDA1');
  });

  it('is passed over while it does not fit', async () => {
    expect(await choose(machineOf([24, 16], 18))).toBe('tensor CUDA0,CUDA1');
  });

  it('does not hold for other cards, other settings or a changed model', async () => {
    expect(await choose(machineOf([24, 24, 24], 18))).toBe('tensor CUDA0,CUDA1,CUDA2');
    expect(await choose(machine, { cudaFastPaths: 'on' })).toBe('tensor CUDA0,CUDA1');
    writeFileSync(model, 'other weights');
    expect(await choose(machine)).toBe('tensor CUDA0,CUDA1');
  });

  it.each(['{"version":1,"winn', '{"version":2}', '{"version":1,"winner":{"mode":"single","devices":["gone"]}}'])(
    'is passed over if its file says %s',
    async (text) => {
      const tuned = join(userDataFolder(), 'tuned');
      writeFileSync(join(tuned, readdirSync(tuned)[0]), text);
      expect(await choose(machine)).toBe('tensor CUDA0,CUDA1');
    },
  );
});

describe('tune', () => {
  it('tries a CPU shard per NUMA node, and at least two', () => {
    const shards = (numaNodes: number) => arrangements(undefined, machineOf([], 1, { numaNodes }))[2].devices.length;
    expect([0, 1, 4].map(shards)).toEqual([2, 2, 4]);
  });

  it('leaves out layer mode on 16 devices, as auto does', async () => {
    const cards = (count: number) => machineOf(Array(count).fill(24), 1);
    const modes = (count: number) => arrangements(undefined, cards(count)).map(({ mode }) => mode);
    expect(modes(15)).toEqual(['single', 'layer', 'tensor']);
    expect(modes(16)).toEqual(['single', 'tensor']);
    expect(await choose(cards(16))).toBe('single CUDA0');
    expect(await choose(machineOf(Array(16).fill(24), 100, { experts: 128 }))).toMatch(/^tensor /);
  });

  it('keeps to the simpler mode unless another is clearly faster', () => {
    const winner = (...times: (number | undefined)[]) =>
      pickFastest(times.map((seconds, index) => ({ mode: index, speed: seconds && { seconds } })))?.mode;
    expect([winner(10, 11, 9.9), winner(10, 11, 9), winner(undefined, 11, 12)]).toEqual([0, 2, 1]);
    expect(winner(undefined, undefined)).toBeUndefined();
  });
});
