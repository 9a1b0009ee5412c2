import { GGUFValueType } from '@huggingface/gguf';
import { formatInteger, printable } from '../../protocol/text';
import { ggufLimits } from '../limits';
import { DamagedHeaderError, OversizedHeaderError, type Cursor } from './cursor';
import { encodeStrings } from './encoding';
import { alignUp, defaultAlignment, tensorBytes } from './tensor-size';

export interface GgufHeader {
  metadata: Map<string, MetadataValue>;
  tensorCount: number;
  /** The least size that the whole file has. */
  fileBytes: number;
}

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

  let dataBytes = 0;
  for (let tensor = 0; tensor < tensorCount; tensor++) dataBytes = Math.max(dataBytes, await readTensorEnd(cursor));

  const alignment = metadata.get('general.alignment') ?? defaultAlignment;
  if (typeof alignment !== 'number' || alignment < 1) throw new DamagedHeaderError('its alignment is not valid');
  const fileBytes = dataBytes > 0 ? alignUp(cursor.offset, alignment) + dataBytes : cursor.offset;
  return { metadata, tensorCount, fileBytes };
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

async function readTensorEnd(cursor: Cursor): Promise<number> {
  const name = await readName(cursor);
  const dimensions = await cursor.uint32();
  if (dimensions > 4) throw new DamagedHeaderError(`a tensor has ${dimensions} dimensions`);
  const shape: number[] = [];
  while (shape.length < dimensions) shape.push(await cursor.uint64());
  const type = await cursor.uint32();
  // Whether a type exists is for the engine to say. Of an unknown one, only the start can be checked.
  const end = (await cursor.uint64()) + (tensorBytes(type, shape) ?? 1);
  if (end <= Number.MAX_SAFE_INTEGER) return end;
  throw new DamagedHeaderError(`the tensor ${printable(name.slice(0, 64))} has an impossible size`);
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
