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
    const isMatrix = shape.length === 2 ? !name.includes('conv1d') : /attn_[kv]_b/.test(name);
    const encoding = encodings[isMatrix ? type : 'f32'];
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
  q8_0: { type: GGMLQuantizationType.Q8_0, block: 32, encode: quantiser(127, (levels) => bytesOf(levels)) },
  q4_0: { type: GGMLQuantizationType.Q4_0, block: 32, encode: quantiser(7, nibblesOf) },
};

/** Each block is a half-precision scale and 32 levels, from minus `most` to `most`. */
function quantiser(most: number, pack: (levels: Int8Array) => Uint8Array) {
  return (values: Float32Array): Buffer => {
    const blocks = Array.from({ length: values.length / 32 }, (_, index) =>
      values.subarray(32 * index, 32 * index + 32),
    );
    return Buffer.concat(
      blocks.flatMap((block) => {
        const scale = Math.fround(block.reduce((largest, value) => Math.max(largest, Math.abs(value)), 0) / most);
        const levels = Int8Array.from(block, (value) => Math.round(value / scale));
        return [bytesOf(toHalves(Float32Array.of(scale))), pack(levels)];
      }),
    );
  };
}

/** A byte has a level of the block's first half and, above it, one of the second, each raised by 8. */
function nibblesOf(levels: Int8Array): Uint8Array {
  return Uint8Array.from({ length: 16 }, (_, index) => levels[index] + 8 + 16 * (levels[index + 16] + 8));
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
