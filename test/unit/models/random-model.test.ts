import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { fromHalves } from '../../../extension/models/gguf/half';
import { writeRandomModel, type RandomModel } from '../../support/random-model';
import { readBack, scratchFolder } from './files';

async function write(options: Partial<RandomModel>): Promise<string> {
  const path = join(scratchFolder(), 'model.gguf');
  await writeRandomModel(path, { layers: 1, width: 64, feedForward: 64, ...options });
  return path;
}

it('depends on the seed alone', async () => {
  const [first, again, other] = await Promise.all([1, 1, 2].map(async (seed) => readFileSync(await write({ seed }))));
  expect(first?.equals(again!)).toBe(true);
  expect(first?.equals(other!)).toBe(false);
});

it.each([
  ['qwen2', 'blk.0.attn_v.bias', 32],
  ['qwen3', 'blk.0.attn_k_norm.weight', 8],
] as const)('gives %s a %s whose values all differ', async (architecture, name, length) => {
  const { tensors } = await readBack(await write({ architecture }));
  expect(new Set(tensors[name]?.floats()).size).toBe(length);
});

it('quantises the weights that it writes as floats', async () => {
  const output = async (type: RandomModel['type']) => (await readBack(await write({ type }))).tensors['output.weight']!;
  const blocks = new DataView((await output('q8_0')).data);
  const errors = (await output('f32')).floats().map((value, index) => {
    const block = 34 * Math.floor(index / 32);
    const [scale] = fromHalves(Uint16Array.of(blocks.getUint16(block, true)));
    return Math.abs(value - scale! * blocks.getInt8(block + 2 + (index % 32)));
  });
  expect(Math.max(...errors)).toBeLessThan(0.001);
});
