import type { GGMLQuantizationType } from '@huggingface/gguf';
import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { encodeStrings, encodeUint32, encodeUint64, type Fields } from './encoding';
import { alignUp, tensorBytes } from './tensor-size';

export interface GgufTensor {
  name: string;
  type: GGMLQuantizationType;
  /** In ggml's order: the length of a row first. */
  shape: readonly number[];
  /** Called when the tensor's turn comes, so that one chunk at a time is in memory. */
  chunks(): Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
}

/** Streams a GGUF file to disk. After a failure the caller removes what was written. */
export async function writeGguf(
  path: string,
  fields: Fields,
  tensors: readonly GgufTensor[],
  signal?: AbortSignal,
): Promise<void> {
  await pipeline(content(fields, tensors), createWriteStream(path), { signal });
}

const version = 3;

async function* content(fields: Fields, tensors: readonly GgufTensor[]): AsyncGenerator<Uint8Array> {
  const header = encodeHeader(fields, tensors);
  yield header;
  yield paddingAfter(header.length);
  for (const tensor of tensors) {
    let written = 0;
    for await (const chunk of tensor.chunks()) {
      written += chunk.length;
      yield chunk;
    }
    if (written !== sizeOf(tensor)) {
      throw new Error(`Tensor ${tensor.name} has ${written} bytes, but its shape and type need ${sizeOf(tensor)}.`);
    }
    yield paddingAfter(written);
  }
}

function encodeHeader(fields: Fields, tensors: readonly GgufTensor[]): Buffer {
  const entries = Object.entries(fields).flatMap(([key, value]) =>
    value ? [Buffer.concat([encodeStrings([key]), value])] : [],
  );
  let offset = 0;
  const descriptions = tensors.map((tensor) => {
    const { name, shape, type } = tensor;
    const description = [encodeStrings([name]), encodeUint32(shape.length), ...shape.map(encodeUint64)];
    description.push(encodeUint32(type), encodeUint64(offset));
    offset += alignUp(sizeOf(tensor));
    return Buffer.concat(description);
  });
  const counts = [encodeUint64(tensors.length), encodeUint64(entries.length)];
  return Buffer.concat([Buffer.from('GGUF'), encodeUint32(version), ...counts, ...entries, ...descriptions]);
}

function sizeOf({ name, type, shape }: GgufTensor): number {
  const bytes = tensorBytes(type, shape);
  if (bytes === undefined) throw new Error(`Tensor ${name} has the unknown type ${type}.`);
  return bytes;
}

function paddingAfter(bytes: number): Buffer {
  return Buffer.alloc(alignUp(bytes) - bytes);
}
