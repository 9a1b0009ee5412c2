import { readFileSync } from 'node:fs';
import { GGMLQuantizationType, gguf } from '@huggingface/gguf';
import { expect } from 'vitest';
import { InputError } from '../../../extension/errors/errors';
import { field, type Fields } from '../../../extension/models/gguf/encoding';
import { fromHalves } from '../../../extension/models/gguf/half';
import { tensorBytes } from '../../../extension/models/gguf/tensor-size';
import { writeGguf, type GgufTensor } from '../../../extension/models/gguf/writer';
import { scratchFolder } from '../../support/scratch-folder';

export { scratchFolder };

export const zeros: GgufTensor = {
  name: 'zeros',
  type: GGMLQuantizationType.F32,
  shape: [64, 64],
  chunks: () => [Buffer.alloc(4 * 64 * 64)],
};

/** The least that passes for a model, with `fields` on top. */
export async function writeBareModel(path: string, fields: Fields = {}, tensors = [zeros]): Promise<string> {
  await writeGguf(path, { 'general.architecture': field.string('novel'), ...fields }, tensors);
  return path;
}

export function writeSplitModel(prefix: string, count = 3): Promise<string[]> {
  const digits = (number: number) => String(number).padStart(5, '0');
  const part = (index: number) =>
    writeBareModel(`${prefix}-${digits(index + 1)}-of-${digits(count)}.gguf`, {
      ...(index > 0 && { 'general.architecture': undefined }),
      'split.no': field.uint32(index),
      'split.count': field.uint32(count),
    });
  return Promise.all(Array.from({ length: count }, (_, index) => part(index)));
}

/** Reads a file back with a parser that is not ours. */
export async function readBack(path: string) {
  const { metadata, tensorInfos, tensorDataOffset } = await gguf(path, { allowLocalFile: true });
  const file = readFileSync(path);
  const tensors = tensorInfos.map(({ name, dtype: type, offset, shape: lengths }) => {
    const shape = lengths.map(Number);
    const start = Number(tensorDataOffset + offset);
    const data = new Uint8Array(file.subarray(start, start + tensorBytes(type, shape)!)).buffer;
    const isHalf = type === GGMLQuantizationType.F16;
    const floats = () => [...(isHalf ? fromHalves(new Uint16Array(data)) : new Float32Array(data))];
    return [name, { type, shape, data, floats }] as const;
  });
  return { metadata: metadata as Record<string, unknown>, tensors: Object.fromEntries(tensors) };
}

/** The message of the InputError that `attempt` must end in. */
export async function refusal(attempt: Promise<unknown>): Promise<string> {
  await expect(attempt).rejects.toBeInstanceOf(InputError);
  return attempt.then(String, (error: InputError) => error.message);
}
