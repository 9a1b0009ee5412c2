import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { format } from 'prettier';
import { afterAll, describe, expect, it } from 'vitest';
import { root } from '../../scripts/lib/paths';
import { cpus, errorAgainstStock, largestShare, someTokens, TestEngine, worstError } from '../support/engine';
import { countCollectives, expectConsistent, nodeNamed } from '../support/snapshot-checks';

// `npm test -- zoo` and `npm test -- zoo-matrix` set these.
const folder = process.env.SHARDSCOPE_ZOO ?? '';
const deviceCounts = (process.env.ZOO_DEVICE_COUNTS ?? '').split(',').map(Number);

const engine = new TestEngine();
const names = readdirSync(folder)
  .map((file) => file.replace('.gguf', ''))
  .sort();
const on = (name: string, count: number) => ({
  model: join(folder, `${name}.gguf`),
  devices: cpus(count),
  threads: 1,
  context: 256,
});

afterAll(() => engine.close());

describe('the zoo', () => {
  it.each(names)(`%s matches stock llama.cpp on ${deviceCounts.join(', ')} CPU shards, and on pairs`, async (name) => {
    const [tokens, step] = [someTokens(20), 4];
    const expected = await engine.logits(on(name, 1), tokens, step);
    for (const count of deviceCounts) {
      expect(
        worstError(await engine.logits(on(name, count), tokens, step), expected, step),
        `${count} shards`,
      ).toBeLessThan(1e-4);
    }
    const pairs = { ...on(name, 4), mode: 'pipeline', expertLayersOnHost: 1 };
    expect(worstError(await engine.logits(pairs, tokens, step), expected, step), 'pairs').toBeLessThan(1e-4);
  });

  it.each(['qwen3moe-moe', 'gpt-oss-moe'])('%s matches with its experts on the host', async (name) => {
    const config = { ...on(name, 3), expertsOnHost: true };
    expect(await errorAgainstStock(engine, config)).toBeLessThan(1e-4);
    const snapshot = await engine.dryRun(config);
    const states = ['ffn_up_exps', 'attn_output'].map(
      (weight) => nodeNamed(snapshot, `blk.0.${weight}.weight`).split.kind,
    );
    expect(states).toEqual(['host', 'split']);
  });

  it('is really split on two shards, as the page of architectures says', async () => {
    const rows = [];
    for (const name of names) {
      const [whole, step, batch] = [
        await engine.dryRun(on(name, 1)),
        await engine.dryRun(on(name, 2)),
        await engine.dryRun(on(name, 2), 16),
      ];
      expectConsistent(step);
      const fallbacks = Math.max(countCollectives(step).fallbacks, countCollectives(batch).fallbacks);
      rows.push({ name, share: largestShare(step, whole), allReduces: countCollectives(step).allReduces, fallbacks });
    }
    const split = rows.filter(({ share }) => share <= 0.65).length;
    const withoutFallback = rows.filter(({ fallbacks }) => fallbacks === 0).length;
    expect(rows).toHaveLength(142);
    expect(split).toBe(rows.length);
    expect(withoutFallback).toBe(rows.length);

    const page = `# Architectures

<!-- Written by test/zoo/zoo.test.ts. To update it: UPDATE_SNAPSHOT=all npm test -- zoo -->

How each model of the [zoo](testing.md#the-zoo) is split on two equal CPU shards. Of ${rows.length} models, ${split} leave no
device with more than 65% of the weights, and ${withoutFallback} have no fallback.

- **Share**: the fuller device's weight bytes, as a part of what a single device would hold.
- **All-reduces**: in a step of one token. Most of these models have two layers, and many have a single attention head, which
  takes [further reductions](sharding.md#what-is-split).
- **Fallbacks**: gathers, in a step of 1 or of 16 tokens, whichever has more.

| Model | Share | All-reduces | Fallbacks |
| --- | --: | --: | --: |
${rows.map((row) => `| \`${row.name}\` | ${Math.round(100 * row.share)}% | ${row.allReduces} | ${row.fallbacks} |`).join('\n')}
`;
    await expect(await format(page, { parser: 'markdown' })).toMatchFileSnapshot(
      join(root, 'docs/internals/architectures.md'),
    );
  });
});
