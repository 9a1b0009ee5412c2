import { GGUFValueType } from '@huggingface/gguf';
import { formatInteger, printable } from '../../protocol/text';
import { ggufLimits } from '../limits';
import { encodeStrings } from './encoding';
import { alignUp, defaultAlignment, tensorBytes } from './tensor-size';

export interface GgufHeader {
  metadata: Map<string, MetadataValue>;
  tensorCount: number;
  /** The least size that the whole file has. */
  fileBytes: number;
}

export type MetadataValue = string | number | boolean | PackedArray;

/** An array left as it lies in the file. */
export class PackedArray {
  constructor(private readonly items: Buffer) {}

  /** For an array of strings. The length before each item makes the match exact. */
  includes(text: string): boolean {
    return this.items.includes(encodeStrings([text]));
  }
}

export class DamagedHeaderError extends Error {}

/** No real model's is so large, though the format allows it. */
export class OversizedHeaderError extends DamagedHeaderError {}

/** The header goes on beyond the bytes given, to at least `neededBytes`. */
export class ShortHeaderError extends Error {
  constructor(readonly neededBytes: number) {
    super(`The header has at least ${neededBytes} bytes.`);
  }
}

/**
 * Parses the start of a little-endian GGUF file of version 2 or 3. `@huggingface/gguf` is not used for this:
 * it decodes the whole vocabulary, which is too slow before every command, and reads zeros past the end of a file.
 */
export function parseHeader(start: Buffer): GgufHeader {
  const cursor = new Cursor(start);
  cursor.skip('GGUF'.length + 4);
  const tensorCount = readTotal(cursor, 'tensors');
  const entryCount = readTotal(cursor, 'keys');

  const metadata = new Map<string, MetadataValue>();
  for (let entry = 0; entry < entryCount; entry++) metadata.set(readName(cursor), readValue(cursor));

  let dataBytes = 0;
  for (let tensor = 0; tensor < tensorCount; tensor++) dataBytes = Math.max(dataBytes, readTensorEnd(cursor));

  const alignment = metadata.get('general.alignment') ?? defaultAlignment;
  if (typeof alignment !== 'number' || alignment < 1) throw new DamagedHeaderError('its alignment is not valid');
  const fileBytes = dataBytes > 0 ? alignUp(cursor.offset, alignment) + dataBytes : cursor.offset;
  return { metadata, tensorCount, fileBytes };
}

function readTotal(cursor: Cursor, noun: 'tensors' | 'keys'): number {
  const total = cursor.count();
  if (total <= ggufLimits[noun]) return total;
  throw new OversizedHeaderError(
    `${formatInteger(total)} ${noun}, and the limit is ${formatInteger(ggufLimits[noun])}`,
  );
}

/** A download that reserved its full size reads as zeros where it stopped, and so as empty names. */
function readName(cursor: Cursor): string {
  const name = cursor.string();
  if (name === '') throw new DamagedHeaderError('an entry has no name');
  return name;
}

function readTensorEnd(cursor: Cursor): number {
  const name = readName(cursor);
  const dimensions = cursor.uint32();
  if (dimensions > 4) throw new DamagedHeaderError(`a tensor has ${dimensions} dimensions`);
  const shape = Array.from({ length: dimensions }, () => cursor.uint64());
  const type = cursor.uint32();
  // Whether a type exists is for the engine to say. Of an unknown one, only the start can be checked.
  const end = cursor.uint64() + (tensorBytes(type, shape) ?? 1);
  if (end <= Number.MAX_SAFE_INTEGER) return end;
  throw new DamagedHeaderError(`the tensor ${printable(name.slice(0, 64))} has an impossible size`);
}

function readValue(cursor: Cursor): MetadataValue {
  const type = readType(cursor);
  if (type === GGUFValueType.STRING) return cursor.string();
  if (type === GGUFValueType.ARRAY) return readArray(cursor);
  const [size, read] = scalars[type];
  return read(cursor.take(size));
}

function readArray(cursor: Cursor): PackedArray {
  const itemType = readType(cursor);
  if (itemType === GGUFValueType.ARRAY) throw new DamagedHeaderError('an array holds arrays');
  const length = cursor.count();
  const start = cursor.offset;
  if (itemType === GGUFValueType.STRING) cursor.skipStrings(length);
  else cursor.skip(length * scalars[itemType][0]);
  return new PackedArray(cursor.bytes.subarray(start, cursor.offset));
}

function readType(cursor: Cursor): GGUFValueType {
  const isType = (code: number): code is GGUFValueType => code in GGUFValueType;
  const code = cursor.uint32();
  if (!isType(code)) throw new DamagedHeaderError(`a value has the unknown type ${code}`);
  return code;
}

type Scalar = readonly [size: number, read: (bytes: Buffer) => number | boolean];

const scalars: Record<Exclude<GGUFValueType, GGUFValueType.STRING | GGUFValueType.ARRAY>, Scalar> = {
  [GGUFValueType.BOOL]: [1, (bytes) => bytes.readUInt8() !== 0],
  [GGUFValueType.UINT8]: [1, (bytes) => bytes.readUInt8()],
  [GGUFValueType.INT8]: [1, (bytes) => bytes.readInt8()],
  [GGUFValueType.UINT16]: [2, (bytes) => bytes.readUInt16LE()],
  [GGUFValueType.INT16]: [2, (bytes) => bytes.readInt16LE()],
  [GGUFValueType.UINT32]: [4, (bytes) => bytes.readUInt32LE()],
  [GGUFValueType.INT32]: [4, (bytes) => bytes.readInt32LE()],
  [GGUFValueType.FLOAT32]: [4, (bytes) => bytes.readFloatLE()],
  [GGUFValueType.UINT64]: [8, (bytes) => Number(bytes.readBigUInt64LE())],
  [GGUFValueType.INT64]: [8, (bytes) => Number(bytes.readBigInt64LE())],
  [GGUFValueType.FLOAT64]: [8, (bytes) => bytes.readDoubleLE()],
};

/** ggml refuses any count or length above this. */
const largestCount = 2 ** 30;

class Cursor {
  offset = 0;

  constructor(readonly bytes: Buffer) {}

  expect(length: number): void {
    if (this.offset + length > this.bytes.length) throw new ShortHeaderError(this.offset + length);
  }

  /** Returns where the skipped bytes start. */
  skip(length: number): number {
    this.expect(length);
    this.offset += length;
    return this.offset - length;
  }

  /** Most of a header's time goes here, so the usual short string is passed without further calls. */
  skipStrings(count: number): void {
    // Each has at least its length, so too long an array shows before it is read.
    this.expect(8 * count);
    const { buffer, byteOffset, length: end } = this.bytes;
    const view = new DataView(buffer, byteOffset, end);
    for (let left = count; left > 0; left--) {
      const { offset } = this;
      const isShort = offset + 8 <= end && view.getUint32(offset + 4, true) === 0;
      const next = isShort ? offset + 8 + view.getUint32(offset, true) : Infinity;
      if (next <= end) this.offset = next;
      else this.skip(this.count());
    }
  }

  take(length: number): Buffer {
    return this.bytes.subarray(this.skip(length), this.offset);
  }

  uint32(): number {
    return this.bytes.readUInt32LE(this.skip(4));
  }

  uint64(): number {
    return this.uint32() + this.uint32() * 2 ** 32;
  }

  count(): number {
    const count = this.uint64();
    if (count > largestCount) throw new DamagedHeaderError('a length is out of range');
    return count;
  }

  string(): string {
    return this.take(this.count()).toString();
  }
}
