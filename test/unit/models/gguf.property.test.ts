import { randomBytes } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { GGMLQuantizationType as Type } from '@huggingface/gguf';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { InputError } from '../../../extension/errors/errors';
import { field } from '../../../extension/models/gguf/encoding';
import { readGgufFile } from '../../../extension/models/gguf/file';
import { PackedArray } from '../../../extension/models/gguf/header';
import { tensorBytes } from '../../../extension/models/gguf/tensor-size';
import { writeGguf } from '../../../extension/models/gguf/writer';
import { readBack, refusal, scratchFolder } from './files';

const text = fc.string({ unit: fc.constantFrom('a', '▁', '😀', '\0', ' ') });
const entry = <Value>(values: fc.Arbitrary<Value>, encode: (value: Value) => Buffer) =>
  values.map((value) => ({ value, bytes: encode(value) }));

const entries = fc.oneof(
  entry(fc.boolean(), field.boolean),
  entry(fc.integer({ min: 0, max: 2 ** 32 - 1 }), field.uint32),
  entry(fc.float(), field.float32),
  entry(text, field.string),
  entry(fc.array(fc.integer()), field.int32s),
  entry(fc.array(fc.float()), field.float32s),
  entry(fc.array(text), field.strings),
);

const tensors = fc
  .tuple(
    fc.constantFrom([Type.F32, 1], [Type.F16, 1], [Type.I8, 1], [Type.Q8_0, 32], [Type.Q4_K, 256]),
    fc.array(fc.integer({ min: 1, max: 3 }), { minLength: 1, maxLength: 4 }),
  )
  .map(([[type, block], [blocks, ...rows]]) => ({ type, shape: [block * blocks, ...rows] }));

const models = fc.record({
  entries: fc.array(entries, { maxLength: 6 }),
  tensors: fc.array(tensors, { maxLength: 4 }),
});
type Model = typeof models extends fc.Arbitrary<infer Value> ? Value : never;

/** Gives each tensor's data. */
async function write(path: string, model: Model): Promise<Buffer[]> {
  const data = model.tensors.map(({ type, shape }) => randomBytes(tensorBytes(type, shape)!));
  await writeGguf(
    path,
    Object.fromEntries(model.entries.map(({ bytes }, index) => [`key${index}`, bytes])),
    model.tensors.map((tensor, index) => ({ ...tensor, name: `tensor${index}`, chunks: () => [data[index]] })),
  );
  return data;
}

it("writes what our parser and the hub's both read back", async () => {
  const path = join(scratchFolder(), 'model.gguf');
  await fc.assert(
    fc.asyncProperty(models, text, async (model, sought) => {
      const data = await write(path, model);
      const [ours, theirs] = [await readGgufFile(path), await readBack(path)];
      expect([ours.metadata.size, ours.tensorNames.length]).toEqual([model.entries.length, model.tensors.length]);
      model.entries.forEach(({ value }, index) => {
        const read = ours.metadata.get(`key${index}`);
        expect(theirs.metadata[`key${index}`]).toEqual(value);
        expect(read).toEqual(Array.isArray(value) ? expect.any(PackedArray) : value);
        if (!(read instanceof PackedArray)) return;
        for (const item of value as unknown[]) if (typeof item === 'string') expect(read.includes(item)).toBe(true);
        if (/^[^\0]+$/.test(sought)) expect(read.includes(sought)).toBe((value as unknown[]).includes(sought));
      });
      model.tensors.forEach((tensor, index) =>
        expect(theirs.tensors[`tensor${index}`]).toMatchObject({ ...tensor, data: new Uint8Array(data[index]).buffer }),
      );
    }),
    { numRuns: 40 },
  );
});

it('refuses a file that is cut off anywhere but in its last padding', async () => {
  const path = join(scratchFolder(), 'model.gguf');
  await fc.assert(
    fc.asyncProperty(models, fc.nat(), async (model, place) => {
      const last = (await write(path, model)).at(-1);
      const [file, { fileBytes }] = [await readFile(path), await readGgufFile(path)];
      expect(file.length - fileBytes).toBeLessThan(32);
      if (last) expect(file.subarray(fileBytes - last.length, fileBytes).equals(last)).toBe(true);
      for (const length of [fileBytes - 1, 4 + (place % (fileBytes - 4))]) {
        await writeFile(path, file.subarray(0, length));
        expect(await refusal(readGgufFile(path))).toContain('is cut off');
      }
    }),
    { numRuns: 40 },
  );
});

it('reads a damaged header or refuses it as bad input, and fails in no other way', async () => {
  const path = join(scratchFolder(), 'model.gguf');
  const damage = fc.array(fc.tuple(fc.nat(255), fc.oneof(fc.nat(13), fc.nat(255))), { minLength: 1, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(models, fc.array(damage, { minLength: 5 }), async (model, damages) => {
      await write(path, model);
      const sound = await readFile(path);
      for (const changes of damages) {
        const file = Buffer.from(sound);
        for (const [place, byte] of changes) file[place % file.length] = byte;
        await writeFile(path, file);
        await readGgufFile(path).then(
          ({ fileBytes }) => expect(fileBytes).toBeLessThanOrEqual(file.length),
          (error) => expect(error).toBeInstanceOf(InputError),
        );
      }
    }),
    { numRuns: 40 },
  );
});
