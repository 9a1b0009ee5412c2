import { GGMLQuantizationType } from '@huggingface/gguf';
import { bytesOf } from '../../extension/models/gguf/encoding';
import { toHalves } from '../../extension/models/gguf/half';
import type { GgufTensor } from '../../extension/models/gguf/writer';

export type WeightType = keyof typeof encodings;
export type RandomWeights = ReturnType<typeof randomWeights>;

/** Gives the value of an element that is not to be random. */
export type Override = (row: number, column: number) => number | undefined;

/** Makers of tensors that keep activations near unit size. Only matrices are of `type`. */
export function randomWeights(seed: number, type: WeightType) {
  const random = seededRandom(seed);
  const tensor = (name: string, shape: number[], mean: number, deviation: number, override?: Override): GgufTensor => {
    const [columns, ...outer] = shape;
    const rows = outer.reduce((product, length) => product * length, 1);
    const encoding = encodings[shape.length === 2 && !name.includes('conv1d') ? type : 'f32'];
    if (columns % encoding.block !== 0) throw new Error(`Rows of ${type} must be multiples of ${encoding.block} long.`);
    function* chunks() {
      for (let row = 0; row < rows; row += 256) {
        const values = new Float32Array(columns * Math.min(256, rows - row));
        const valueAt = (index: number) =>
          override?.(row + Math.floor(index / columns), index % columns) ??
          mean + deviation * Math.sqrt(12) * (random() - 0.5);
        yield encoding.encode(values.map((_, index) => valueAt(index)));
      }
    }
    return { name, shape, type: encoding.type, chunks };
  };
  return {
    tensor,
    matrix: (name: string, from: number, to: number, override?: Override) =>
      tensor(`${name}.weight`, [from, to], 0, from ** -0.5, override),
    norm: (name: string, length: number) => tensor(`${name}.weight`, [length], 1, 0.25),
    bias: (name: string, length: number) => tensor(`${name}.bias`, [length], 0, 0.5),
  };
}

const encodings = {
  f32: { type: GGMLQuantizationType.F32, block: 1, encode: bytesOf },
  f16: { type: GGMLQuantizationType.F16, block: 1, encode: (values: Float32Array) => bytesOf(toHalves(values)) },
  q8_0: { type: GGMLQuantizationType.Q8_0, block: 32, encode: quantise },
};

/** Each block is a half-precision scale and 32 signed bytes. */
function quantise(values: Float32Array): Buffer {
  const blockAt = (index: number) => values.subarray(32 * index, 32 * index + 32);
  const scales = new Float32Array(values.length / 32).map(
    (_, index) => blockAt(index).reduce((largest, value) => Math.max(largest, Math.abs(value)), 0) / 127,
  );
  const bytes = Buffer.alloc(34 * scales.length);
  toHalves(scales).forEach((scale, index) => bytes.writeUInt16LE(scale, 34 * index));
  scales.forEach((scale, index) =>
    blockAt(index).forEach((value, at) => bytes.writeInt8(Math.round(value / scale), 34 * index + 2 + at)),
  );
  return bytes;
}

/** Uniform in [0, 1): a counter, stirred by the finaliser of MurmurHash3. */
function seededRandom(seed: number): () => number {
  const stir = (word: number) => {
    word = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
    word = Math.imul(word ^ (word >>> 13), 0xc2b2ae35);
    return (word ^ (word >>> 16)) >>> 0;
  };
  let counter = stir(seed);
  return () => stir((counter = (counter + 0x9e3779b9) | 0)) / 2 ** 32;
}
