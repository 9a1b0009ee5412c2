import { open, readdir, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import * as z from 'zod';
import { fromHalves } from '../gguf/half';
import { elementCount } from '../gguf/tensor-size';
import { CheckpointError, checkSize, parseJson } from './checkpoint-json';

export interface StoredTensor {
  /** In PyTorch's order: the length of a row last. */
  shape: number[];
  bytes: number;
  read(firstElement: number, elements: number): Promise<Float32Array>;
}

/** Whether a file holds the model's weights, or a share of them. Some repositories have other safetensors beside. */
export function isWeightsFile(name: string): boolean {
  return /^model(-\d+-of-\d+)?\.safetensors$/.test(name);
}

/** The tensors of a checkpoint, by name. Only the headers are read. */
export async function indexTensors(folder: string): Promise<Map<string, StoredTensor>> {
  const names = (await readdir(folder)).filter(isWeightsFile);
  if (names.length === 0) throw new CheckpointError('model.safetensors is missing');
  const tensors = new Map<string, StoredTensor>();
  for (const file of names) for (const [name, tensor] of await indexFile(join(folder, file))) tensors.set(name, tensor);
  return tensors;
}

const floatTypes = {
  F32: { size: 4, widen: (data: ArrayBuffer) => new Float32Array(data) },
  F16: { size: 2, widen: (data: ArrayBuffer) => fromHalves(new Uint16Array(data)) },
  BF16: { size: 2, widen: (data: ArrayBuffer) => fromBrainFloats(new Uint16Array(data)) },
};

const natural = z.int().nonnegative();

const headerSchema = z.preprocess(
  (json) => Object.fromEntries(Object.entries(json ?? {}).filter(([name]) => name !== '__metadata__')),
  z.record(
    z.string(),
    z.object({
      dtype: z.enum(['F32', 'F16', 'BF16']),
      shape: z.array(natural),
      data_offsets: z.tuple([natural, natural]),
    }),
  ),
);

/** A file is a 64-bit length, a JSON header of that length, and the data. */
async function indexFile(path: string): Promise<[string, StoredTensor][]> {
  const damaged = new CheckpointError(`${basename(path)} is damaged or cut off`);
  const { size: fileBytes } = await stat(path);
  if (fileBytes < 8) throw damaged;
  const headerBytes = Number(Buffer.from(await readRange(path, 0, 8)).readBigUInt64LE());
  const dataStart = 8 + headerBytes;
  if (dataStart > fileBytes) throw damaged;
  checkSize(`the header of ${basename(path)}`, headerBytes);

  const header = parseJson(Buffer.from(await readRange(path, 8, headerBytes)).toString(), basename(path), headerSchema);
  return Object.entries(header).map(([name, { dtype, shape, data_offsets: offsets }]) => {
    const { size, widen } = floatTypes[dtype];
    const bytes = offsets[1] - offsets[0];
    if (bytes !== elementCount(shape) * size || dataStart + offsets[1] > fileBytes) throw damaged;
    const read = async (firstElement: number, elements: number): Promise<Float32Array> =>
      widen(await readRange(path, dataStart + offsets[0] + firstElement * size, elements * size));
    return [name, { shape, bytes, read }];
  });
}

async function readRange(path: string, position: number, length: number): Promise<ArrayBuffer> {
  const handle = await open(path);
  const { buffer, bytesRead } = await handle
    .read(new Uint8Array(length), 0, length, position)
    .finally(() => handle.close());
  if (bytesRead < length) throw new CheckpointError(`${basename(path)} is cut off`);
  return buffer.buffer;
}

/** A bfloat16 is the upper half of a float32. */
function fromBrainFloats(halves: Uint16Array): Float32Array {
  const words = new Uint32Array(halves.length);
  for (let index = 0; index < halves.length; index++) words[index] = (halves[index] ?? 0) << 16;
  return new Float32Array(words.buffer);
}
