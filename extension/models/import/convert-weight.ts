import { GGMLQuantizationType } from '@huggingface/gguf';
import { bytesOf } from '../gguf/encoding';
import { isFiniteHalf, toHalves } from '../gguf/half';
import { elementCount } from '../gguf/tensor-size';
import type { GgufTensor } from '../gguf/writer';
import { CheckpointError } from './checkpoint-json';
import type { Weight } from './weight-map';

/** A matrix becomes F16 if it can. A norm or a bias becomes F32, which ggml's element-wise operations want. */
export function convertWeight(weight: Weight, onConverted: (storedBytes: number) => void): GgufTensor {
  const { name, stored, rotaryHeadWidth } = weight;
  const [, rowLength] = stored.shape;
  const isHalf = rowLength !== undefined && !weight.needsRange;
  const elements = elementCount(stored.shape);
  const step = rotaryHeadWidth && rowLength ? rotaryHeadWidth * rowLength : chunkElements;

  async function* chunks(): AsyncGenerator<Uint8Array> {
    for (let first = 0; first < elements; first += step) {
      const values = await stored.read(first, Math.min(step, elements - first));
      const ordered = rotaryHeadWidth ? interleaveRows(values, rotaryHeadWidth) : values;
      yield bytesOf(isHalf ? narrow(ordered, name) : ordered);
      onConverted((stored.bytes / elements) * values.length);
    }
  }
  const type = isHalf ? GGMLQuantizationType.F16 : GGMLQuantizationType.F32;
  return { name, type, shape: stored.shape.toReversed(), chunks };
}

/** A few milliseconds of work, after which the event loop has its turn. */
const chunkElements = 2 ** 19;

/** Transformers rotates row i of a head together with row i + rows / 2. llama.cpp's Llama rotates neighbours. */
function interleaveRows(head: Float32Array, rows: number): Float32Array {
  const rowLength = head.length / rows;
  const result = new Float32Array(head.length);
  for (let row = 0; row < rows; row++) {
    const source = (row >> 1) + (row & 1) * (rows / 2);
    result.set(head.subarray(source * rowLength, (source + 1) * rowLength), row * rowLength);
  }
  return result;
}

function narrow(values: Float32Array, name: string): Uint16Array {
  const halves = toHalves(values);
  for (let index = 0; index < halves.length; index++) {
    if (!isFiniteHalf(halves[index] ?? 0)) {
      throw new CheckpointError(`the tensor ${name} has the value ${String(values[index])}, which F16 cannot hold`);
    }
  }
  return halves;
}
