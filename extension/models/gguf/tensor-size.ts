import { GGMLQuantizationType as Type } from '@huggingface/gguf';

/** The bytes that a tensor takes in a file, or undefined for a type that the pinned ggml does not have. */
export function tensorBytes(type: number, shape: readonly number[]): number | undefined {
  const block = blocks[type];
  return block && (elementCount(shape) / block[0]) * block[1];
}

export function elementCount(shape: readonly number[]): number {
  return shape.reduce((product, length) => product * length, 1);
}

/** Tensor data starts at multiples of this, unless `general.alignment` says otherwise. */
export const defaultAlignment = 32;

export function alignUp(offset: number, alignment = defaultAlignment): number {
  return Math.ceil(offset / alignment) * alignment;
}

/** `@huggingface/gguf` has no name for it. */
const F8_E4M3 = 43;

const blocks: Record<number, readonly [elements: number, bytes: number]> = {
  [Type.F64]: [1, 8],
  [Type.F32]: [1, 4],
  [Type.F16]: [1, 2],
  [Type.BF16]: [1, 2],
  [F8_E4M3]: [1, 1],
  [Type.I64]: [1, 8],
  [Type.I32]: [1, 4],
  [Type.I16]: [1, 2],
  [Type.I8]: [1, 1],
  [Type.Q1_0]: [128, 18],
  [Type.Q2_0]: [64, 18],
  [Type.Q4_0]: [32, 18],
  [Type.Q4_1]: [32, 20],
  [Type.Q5_0]: [32, 22],
  [Type.Q5_1]: [32, 24],
  [Type.Q8_0]: [32, 34],
  [Type.Q8_1]: [32, 36],
  [Type.Q2_K]: [256, 84],
  [Type.Q3_K]: [256, 110],
  [Type.Q4_K]: [256, 144],
  [Type.Q5_K]: [256, 176],
  [Type.Q6_K]: [256, 210],
  [Type.Q8_K]: [256, 292],
  [Type.IQ1_S]: [256, 50],
  [Type.IQ1_M]: [256, 56],
  [Type.IQ2_XXS]: [256, 66],
  [Type.IQ2_XS]: [256, 74],
  [Type.IQ2_S]: [256, 82],
  [Type.IQ3_XXS]: [256, 98],
  [Type.IQ3_S]: [256, 110],
  [Type.IQ4_XS]: [256, 136],
  [Type.IQ4_NL]: [32, 18],
  [Type.TQ1_0]: [256, 54],
  [Type.TQ2_0]: [256, 66],
  [Type.MXFP4]: [32, 17],
  [Type.NVFP4]: [64, 36],
};
