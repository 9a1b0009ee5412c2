import { GGMLQuantizationType } from '@huggingface/gguf';
import * as z from 'zod';
import { bytesOf, field, type Fields } from '../gguf/encoding';
import type { GgufTensor } from '../gguf/writer';

/** The rotary position embedding. */
export interface Rope {
  base: number;
  width: number;
  scaling: z.infer<typeof ropeSchema>;
}

export function ropeFields({ base, width, scaling }: Rope): Fields {
  return {
    'rope.freq_base': field.float32(base),
    'rope.dimension_count': field.uint32(width),
    ...((scaling.rope_type === 'linear' || scaling.rope_type === 'yarn') && {
      'rope.scaling.type': field.string(scaling.rope_type),
      'rope.scaling.factor': field.float32(scaling.factor),
    }),
    ...(scaling.rope_type === 'yarn' && {
      'rope.scaling.original_context_length': field.uint32(scaling.original_max_position_embeddings),
    }),
  };
}

/** Llama 3 slows its slow rotations by `factor`, keeps its fast ones, and blends between. GGUF has that as a tensor. */
export function ropeTensors({ base, width, scaling }: Rope): GgufTensor[] {
  if (scaling.rope_type !== 'llama3') return [];
  const { factor, low_freq_factor: slow, high_freq_factor: fast, original_max_position_embeddings: context } = scaling;
  const divisors = Float32Array.from({ length: width / 2 }, (_, pair) => {
    const turnsInContext = context / (2 * Math.PI * base ** ((2 * pair) / width));
    const kept = Math.min(1, Math.max(0, (turnsInContext - slow) / (fast - slow)));
    return 1 / (kept + (1 - kept) / factor);
  });
  const type = GGMLQuantizationType.F32;
  return [{ name: 'rope_freqs.weight', type, shape: [divisors.length], chunks: () => [bytesOf(divisors)] }];
}

const unscaled = z.strictObject({ rope_type: z.literal('default'), rope_theta: z.number().optional() });
const stretched = { factor: z.number().positive(), original_max_position_embeddings: z.int().positive() };

/** Strict, because every further setting would change the rotation. */
export const ropeSchema = z.preprocess(
  // Older checkpoints say `type` for `rope_type`.
  (json) => {
    const { type, ...rest } = json as Record<string, unknown>;
    return { rope_type: type, ...rest };
  },
  z.union([
    unscaled,
    unscaled.extend({ rope_type: z.literal('linear'), factor: stretched.factor }),
    unscaled.extend({ rope_type: z.literal('yarn'), ...stretched }),
    unscaled.extend({
      rope_type: z.literal('llama3'),
      low_freq_factor: z.number(),
      high_freq_factor: z.number(),
      ...stretched,
    }),
  ]),
);
