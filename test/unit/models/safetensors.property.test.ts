import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { InputError } from '../../../extension/errors/errors';
import { bytesOf, encodeUint64 } from '../../../extension/models/gguf/encoding';
import { toHalves } from '../../../extension/models/gguf/half';
import { elementCount } from '../../../extension/models/gguf/tensor-size';
import { indexTensors } from '../../../extension/models/import/safetensors';
import { refusal, scratchFolder } from './files';

const encoders = {
  F32: (values: Float32Array) => values,
  F16: toHalves,
  BF16: (values: Float32Array) => Uint16Array.from(new Uint32Array(values.buffer), (word) => word >>> 16),
};

/** Quarters up to 32, which each type holds exactly. */
const tensors = fc.array(fc.nat(4), { maxLength: 3 }).chain((shape) => {
  const length = elementCount(shape);
  const quarters = fc.integer({ min: -128, max: 128 }).map((count) => count / 4);
  return fc.record({
    shape: fc.constant(shape),
    dtype: fc.constantFrom('F32', 'F16', 'BF16'),
    values: fc.array(quarters, { minLength: length, maxLength: length }),
  });
});

/** The header's length varies, so the data starts at any alignment. */
const checkpoints = fc.tuple(fc.array(tensors, { minLength: 1, maxLength: 4 }), fc.nat(7)).map(([all, spaces]) => {
  const data = all.map(({ dtype, values }) => bytesOf(encoders[dtype](Float32Array.from(values))));
  let end = 0;
  const entries = all.map(({ dtype, shape }, index) => [
    `tensor${index}`,
    { dtype, shape, data_offsets: [end, (end += data[index].length)] },
  ]);
  const json = JSON.stringify({ __metadata__: { format: 'pt' }, ...Object.fromEntries(entries) }) + ' '.repeat(spaces);
  return { all, file: Buffer.concat([encodeUint64(json.length), Buffer.from(json), ...data]) };
});

async function index(folder: string, file: Buffer) {
  await writeFile(join(folder, 'model.safetensors'), file);
  return indexTensors(folder);
}

it('reads any range of any tensor', async () => {
  const folder = scratchFolder();
  await fc.assert(
    fc.asyncProperty(checkpoints, fc.nat(), fc.nat(), async ({ all, file }, one, other) => {
      const stored = [...(await index(folder, file)).values()];
      expect(stored.map(({ shape }) => shape)).toEqual(all.map(({ shape }) => shape));
      for (const [place, { values }] of all.entries()) {
        const [begin, end] = [one, other].map((edge) => edge % (values.length + 1)).sort((a, b) => a - b);
        expect([...(await stored[place].read(begin, end - begin))]).toEqual(values.slice(begin, end));
      }
    }),
    { numRuns: 50 },
  );
});

it('refuses a file that is cut off anywhere', async () => {
  const folder = scratchFolder();
  await fc.assert(
    fc.asyncProperty(checkpoints, fc.nat(), async ({ file }, place) => {
      for (const length of [file.length - 1, place % file.length]) {
        expect(await refusal(index(folder, file.subarray(0, length)))).toContain('cut off');
      }
    }),
    { numRuns: 50 },
  );
});

it('refuses a damaged file as bad input, or else can read all that it lists', async () => {
  const folder = scratchFolder();
  await fc.assert(
    fc.asyncProperty(
      checkpoints,
      fc.nat(),
      fc.constantFrom(...Buffer.from('\0 -019.,e"[]{}')),
      async ({ file }, place, byte) => {
        const damaged = Buffer.from(file);
        damaged[place % file.length] = byte;
        const stored = await index(folder, damaged).catch((error) => void expect(error).toBeInstanceOf(InputError));
        for (const { shape, read } of stored?.values() ?? []) {
          expect(await read(0, elementCount(shape))).toHaveLength(elementCount(shape));
        }
      },
    ),
  );
});
