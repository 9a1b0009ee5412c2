import { GGMLQuantizationType } from '@huggingface/gguf';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { bytesOf, field } from '../../../extension/models/gguf/encoding';
import { writeGguf, type GgufTensor } from '../../../extension/models/gguf/writer';
import { readBack, scratchFolder } from './files';

const tensor = (name: string, shape: number[], ...chunks: number[][]): GgufTensor => ({
  name,
  shape,
  type: GGMLQuantizationType.F32,
  chunks: () => chunks.map((values) => bytesOf(Float32Array.from(values))),
});

it('writes what another parser reads back, with tensors whose sizes need padding', async () => {
  const path = join(scratchFolder(), 'model.gguf');
  const fields = {
    flag: field.boolean(true),
    count: field.uint32(2 ** 32 - 1),
    ratio: field.float32(0.5),
    text: field.string('größe'),
    absent: undefined,
    numbers: field.int32s([-1, 7]),
    texts: field.strings(['', '▁a', '😀']),
  };
  await writeGguf(path, fields, [tensor('first', [3], [1, 2, 3]), tensor('second', [1, 2], [4], [5])]);

  const { metadata, tensors } = await readBack(path);
  expect(metadata).toEqual({
    ...{ version: 3, tensor_count: 2n, kv_count: 6n },
    ...{ flag: true, count: 2 ** 32 - 1, ratio: 0.5, text: 'größe', numbers: [-1, 7], texts: ['', '▁a', '😀'] },
  });
  expect(tensors.first?.floats()).toEqual([1, 2, 3]);
  expect(tensors.second?.floats()).toEqual([4, 5]);
  expect(tensors.second?.shape).toEqual([1, 2]);
});

it('fails on a tensor whose data does not fill its shape', async () => {
  const writing = writeGguf(join(scratchFolder(), 'model.gguf'), {}, [tensor('short', [3], [1, 2])]);
  await expect(writing).rejects.toThrow('Tensor short has 8 bytes, but its shape and type need 12.');
});
