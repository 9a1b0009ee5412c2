import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { Params } from '../../extension/protocol/engine-api';
import type { EngineConfig } from '../../extension/protocol/engine-config';
import type { Snapshot } from '../../extension/protocol/snapshot';
import { cpus, TestEngine } from '../support/engine';
import { writeRandomModel } from '../support/random-model';
import { expectConsistent, nodeNamed } from '../support/snapshot-checks';

const engine = new TestEngine();
const model = join(engine.folder, 'model.gguf');
const config = { model, threads: 1, context: 256, devices: cpus(2) };
const chat = { config, role: 'chat' } as const;
const MiB = 2 ** 20;

const generate = (text: string, target: Params<'load'> = chat) =>
  engine.call('generate', { ...target, prompt: { kind: 'parts', parts: [{ text }] }, maxTokens: 4, temperature: 0 });

beforeAll(() => writeRandomModel(model, {}));
afterAll(() => engine.close());

describe('a plan for imagined cards', () => {
  const plan = (options: Partial<EngineConfig>) =>
    engine.call('plan', { config: { model, context: 256, ...options }, batch: 1, imagined: true, keepGoing: true });

  it('shares by memory, and has each card’s capacity', async () => {
    const snapshot = await plan({ memory: [300 * MiB, 100 * MiB] });
    expectConsistent(snapshot);
    expect(snapshot.failure).toBeUndefined();
    expect(snapshot.devices).toMatchObject([
      { name: 'GPU0', capacityBytes: 300 * MiB },
      { name: 'GPU1', capacityBytes: 100 * MiB },
    ]);
    expect(nodeNamed(snapshot, 'blk.0.ffn_up.weight').shards.map(({ shape }) => shape[1])).toEqual([576, 192]);
    expect(snapshot.buffers.filter(({ usage }) => usage === 'weights')).toMatchObject([
      { device: 0, group: 0 },
      { device: 1, group: 0 },
    ]);
  });

  it('blames the card that is too small', async () => {
    const { failure } = await plan({ memory: [300 * MiB, MiB], split: [1, 1] });
    expect(failure).toEqual({ message: expect.stringMatching(/^GPU1 needs .* over its budget/), device: 1 });
  });

  it.each([
    ['weight', 100_000, /^blk\.0\.ffn_down\.weight$/],
    ['activation', 2000, /^ffn_gate-0$/],
  ])('blames the %s that is too large for a buffer', async (_, maxBuffer, name) => {
    const snapshot = await plan({ memory: [300 * MiB, 300 * MiB], maxBuffer });
    expectConsistent(snapshot);
    expect(snapshot.nodes[snapshot.failure?.node ?? -1]?.name).toMatch(name);
  });
});

describe('the latest steps', () => {
  const inspect = (target: Params<'inspect'>) => engine.call('inspect', target);

  it('are kept for each role and phase, and planned until they have run', async () => {
    const completion = { config, role: 'completion' } as const;
    const { promptTokens } = await generate('A secret prompt');
    const steps = async (target: Params<'load'>) =>
      (await Promise.all([inspect({ ...target, phase: 'prompt' }), inspect({ ...target, phase: 'generation' })])).map(
        ({ source, tokens }) => `${source} ${tokens}`,
      );
    expect(await steps(completion)).toEqual(['planned 64', 'planned 1']);
    const other = await generate('Short', completion);
    expect(await steps(chat)).toEqual([`live ${promptTokens}`, 'live 1']);
    expect(await steps(completion)).toEqual([`live ${other.promptTokens}`, 'live 1']);
  });

  it('are the same for two prompts of one length, so they tell nothing of either', async () => {
    await generate('qzqzqzqz');
    const first = await inspect({ ...chat, phase: 'prompt' });
    await generate('jxjxjxjx');
    expect(first.tokens).toBeGreaterThan(4);
    expect(await inspect({ ...chat, phase: 'prompt' })).toEqual(first);
  });

  it('have each weight and cache in the planned buffer, at the planned offset', async () => {
    const homes = ({ nodes }: Snapshot) =>
      nodes.filter(({ split }) => split.rule === 'plan').map(({ name, shards }) => ({ name, shards }));
    await generate('Hello');
    expect(homes(await inspect(chat))).toEqual(homes(await engine.plan(config)));
  });
});
