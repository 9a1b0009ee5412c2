import { GGUFValueType } from '@huggingface/gguf';

/** Metadata by key, each value made by `field`. An undefined entry is left out. */
export type Fields = Record<string, Buffer | undefined>;

/** Metadata values as they lie in a file: a type tag, then the content. llama.cpp insists on each key's exact type. */
export const field = {
  boolean: (value: boolean) => tagged(GGUFValueType.BOOL, Buffer.of(Number(value))),
  uint32: (value: number) => tagged(GGUFValueType.UINT32, encodeUint32(value)),
  int32: (value: number) => tagged(GGUFValueType.INT32, bytesOf(Int32Array.of(value))),
  float32: (value: number) => tagged(GGUFValueType.FLOAT32, bytesOf(Float32Array.of(value))),
  string: (value: string) => tagged(GGUFValueType.STRING, encodeStrings([value])),
  int32s: (values: readonly number[]) => array(GGUFValueType.INT32, values.length, bytesOf(Int32Array.from(values))),
  float32s: (values: readonly number[]) =>
    array(GGUFValueType.FLOAT32, values.length, bytesOf(Float32Array.from(values))),
  strings: (values: readonly string[]) => array(GGUFValueType.STRING, values.length, encodeStrings(values)),
};

export function encodeUint32(value: number): Buffer {
  return bytesOf(Uint32Array.of(value));
}

export function encodeUint64(value: number): Buffer {
  return bytesOf(BigUint64Array.of(BigInt(value)));
}

/** Each string after its 64-bit length, in one allocation, since a vocabulary has some 150,000. */
export function encodeStrings(values: readonly string[]): Buffer {
  const bytes = Buffer.alloc(values.reduce((sum, value) => sum + 8 + Buffer.byteLength(value), 0));
  let offset = 0;
  for (const value of values) {
    const length = bytes.write(value, offset + 8);
    bytes.writeUInt32LE(length, offset);
    offset += 8 + length;
  }
  return bytes;
}

/** In the machine's byte order, which is GGUF's on every platform that VS Code runs on. */
export function bytesOf(view: ArrayBufferView): Buffer {
  return Buffer.from(view.buffer, view.byteOffset, view.byteLength);
}

function tagged(type: GGUFValueType, ...content: Buffer[]): Buffer {
  return Buffer.concat([encodeUint32(type), ...content]);
}

function array(itemType: GGUFValueType, length: number, items: Buffer): Buffer {
  return tagged(GGUFValueType.ARRAY, encodeUint32(itemType), encodeUint64(length), items);
}
