import { GGMLQuantizationType, GGUFValueType } from '@huggingface/gguf';
import { formatInteger, printable } from '../../base/text';
import { ggufLimits } from '../limits';
import { DamagedHeaderError, OversizedHeaderError, type Cursor } from './cursor';
import { encodeStrings } from './encoding';
import { alignUp, defaultAlignment, tensorBytes } from './tensor-size';

export interface GgufHeader {
  metadata: Map<string, MetadataValue>;
  tensorNames: string[];
  /** The least size that the whole file has. */
  fileBytes: number;
}

/** The file is sound, but was written for a fork of llama.cpp, or for another version. */
export class UnsupportedTypeError extends Error {}

export type MetadataValue = string | number | boolean | PackedArray;

/** An array that is not decoded. Strings are kept as they lie in the file, and numbers are not read. */
export class PackedArray {
  constructor(private readonly pieces: Buffer[]) {}

  /** The length before each string makes the match exact. */
  includes(text: string): boolean {
    const sought = encodeStrings([text]);
    return this.pieces.some((piece) => piece.includes(sought));
  }
}

/**
 * Reads the header of a little-endian GGUF file of version 2 or 3. `@huggingface/gguf` is not used for this:
 * it decodes the whole vocabulary, which is too slow before every command, and reads zeros past the end of a file.
 */
export async function readHeader(cursor: Cursor): Promise<GgufHeader> {
  cursor.skip('GGUF'.length + 4);
  const tensorCount = await readTotal(cursor, 'tensors');
  const keyCount = await readTotal(cursor, 'keys');

  const metadata = new Map<string, MetadataValue>();
  for (let key = 0; key < keyCount; key++) metadata.set(await readName(cursor), await readValue(cursor));

  const tensors: TensorInfo[] = [];
  while (tensors.length < tensorCount) tensors.push(await readTensorInfo(cursor));

  const alignment = metadata.get('general.alignment') ?? defaultAlignment;
  if (typeof alignment !== 'number' || alignment < 1) throw new DamagedHeaderError('its alignment is not valid');
  const dataBytes = measureData(tensors, alignment);
  const fileBytes = dataBytes > 0 ? alignUp(cursor.offset, alignment) + dataBytes : cursor.offset;
  return { metadata, tensorNames: tensors.map(({ name }) => name), fileBytes };
}

async function readTotal(cursor: Cursor, noun: 'tensors' | 'keys'): Promise<number> {
  const [total, limit] = [await cursor.count(), ggufLimits[noun]];
  if (total <= limit) return total;
  throw new OversizedHeaderError(`${formatInteger(total)} ${noun}, and the limit is ${formatInteger(limit)}`);
}

/** A download that reserved its full size reads as zeros where it stopped, and so as empty names. */
async function readName(cursor: Cursor): Promise<string> {
  const name = await cursor.string();
  if (name === '') throw new DamagedHeaderError('an entry has no name');
  return name;
}

interface TensorInfo {
  name: string;
  shape: number[];
  type: number;
  offset: number;
}

async function readTensorInfo(cursor: Cursor): Promise<TensorInfo> {
  const name = await readName(cursor);
  const dimensions = await cursor.uint32();
  if (dimensions > 4) throw new DamagedHeaderError(`a tensor has ${dimensions} dimensions`);
  const shape: number[] = [];
  while (shape.length < dimensions) shape.push(await cursor.uint64());
  return { name, shape, type: await cursor.uint32(), offset: await cursor.uint64() };
}

/** ggml wants each tensor where the one before it ends, so a type's size shows in the offset of the next. */
function measureData(tensors: TensorInfo[], alignment: number): number {
  let dataBytes = 0;
  for (const [index, { name, shape, type, offset }] of tensors.entries()) {
    const tensor = (): string => `the tensor ${printable(name.slice(0, 64))}`;
    const bytes = tensorBytes(type, shape);
    if (bytes === undefined) throw new UnsupportedTypeError(`${tensor()} has type ${type}`);
    const end = offset + bytes;
    if (!(end <= Number.MAX_SAFE_INTEGER)) throw new DamagedHeaderError(`${tensor()} has an impossible size`);
    // Forks have given some of ggml's numbers to quantised types of their own.
    const typeName = GGMLQuantizationType[type] ?? '';
    const next = tensors[index + 1];
    if (typeName.includes('Q') && next && next.offset !== alignUp(end, alignment)) {
      throw new UnsupportedTypeError(`${tensor()} has type ${type}, but not the size of ggml's ${typeName}`);
    }
    dataBytes = Math.max(dataBytes, end);
  }
  return dataBytes;
}

async function readValue(cursor: Cursor): Promise<MetadataValue> {
  const type = await readType(cursor);
  if (type === GGUFValueType.STRING) return cursor.string();
  if (type === GGUFValueType.ARRAY) return readArray(cursor);
  const [size, read] = scalars[type];
  return read(await cursor.take(size));
}

async function readArray(cursor: Cursor): Promise<PackedArray> {
  const itemType = await readType(cursor);
  if (itemType === GGUFValueType.ARRAY) throw new DamagedHeaderError('an array holds arrays');
  const length = await cursor.count();
  if (itemType === GGUFValueType.STRING) return new PackedArray(await cursor.packedStrings(length));
  cursor.skip(length * scalars[itemType][0]);
  return new PackedArray([]);
}

async function readType(cursor: Cursor): Promise<GGUFValueType> {
  const isType = (code: number): code is GGUFValueType => code in GGUFValueType;
  const code = await cursor.uint32();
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
