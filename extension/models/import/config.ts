import * as z from 'zod';
import { field, type Fields } from '../gguf/encoding';
import { checkpointLimits } from '../limits';
import { readJson } from './checkpoint-json';
import { ropeFields, ropeSchema } from './rope';

export type Config = z.infer<typeof configSchema>;

export function readConfig(folder: string): Promise<Config> {
  return readJson(folder, 'config.json', configSchema);
}

/** The model's shape, under its architecture's keys. */
export function shapeFields(config: Config): Fields {
  const fields: Fields = {
    block_count: field.uint32(config.layers),
    context_length: field.uint32(config.contextLength),
    embedding_length: field.uint32(config.width),
    feed_forward_length: field.uint32(config.feedForward),
    'attention.head_count': field.uint32(config.heads),
    'attention.head_count_kv': field.uint32(config.kvHeads),
    'attention.key_length': field.uint32(config.headWidth),
    'attention.value_length': field.uint32(config.headWidth),
    'attention.layer_norm_rms_epsilon': field.float32(config.normEpsilon),
    ...ropeFields(config.rope),
    ...Object.fromEntries(Object.entries(config.scales).map(([key, value]) => [key, field.float32(value)])),
  };
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [`${config.architecture}.${key}`, value]));
}

const noScales: Record<string, number> = {};

const architectures = {
  LlamaForCausalLM: 'llama',
  Qwen2ForCausalLM: 'qwen2',
  Qwen3ForCausalLM: 'qwen3',
  // Granite 4 has this one class also for its models with neither experts nor state-space layers.
  GraniteMoeHybridForCausalLM: 'granite',
} as const;

const count = z.int().positive();

const configSchema = z
  .object({
    architectures: z.tuple([z.enum(Object.keys(architectures) as (keyof typeof architectures)[])]),
    num_hidden_layers: count.max(checkpointLimits.layers),
    max_position_embeddings: count,
    hidden_size: count,
    intermediate_size: count,
    shared_intermediate_size: count.optional(),
    num_attention_heads: count,
    num_key_value_heads: count.nullish(),
    head_dim: count.nullish(),
    vocab_size: count.max(checkpointLimits.tokens),
    rms_norm_eps: z.number(),
    attention_multiplier: z.number().default(1),
    embedding_multiplier: z.number().default(1),
    residual_multiplier: z.number().default(1),
    logits_scaling: z.number().default(1),
    tie_word_embeddings: z.boolean().default(false),
    rope_theta: z.number().default(10_000),
    // Version 5 of transformers renamed the one to the other, and moved rope_theta into it.
    rope_scaling: ropeSchema.nullish(),
    rope_parameters: ropeSchema.nullish(),
    bos_token_id: z.int().optional().catch(undefined),
    eos_token_id: z.int().optional().catch(undefined),
    pad_token_id: z.int().optional().catch(undefined),

    // Any other value of these changes the computation without showing in the tensors.
    hidden_act: z.literal('silu').optional(),
    use_sliding_window: z.literal(false).nullish(),
    partial_rotary_factor: z.literal(1).nullish(),
    rope_interleaved: z.literal(false).nullish(),
    position_embedding_type: z.literal('rope').optional(),
    is_causal: z.literal(true).nullish(),
    quantization_config: z.null().optional(),
  })
  .transform((json) => {
    const headWidth = json.head_dim ?? json.hidden_size / json.num_attention_heads;
    const scaling = json.rope_parameters ?? json.rope_scaling ?? { rope_type: 'default' };
    const architecture = architectures[json.architectures[0]];
    const scales = {
      'attention.scale': json.attention_multiplier,
      embedding_scale: json.embedding_multiplier,
      residual_scale: json.residual_multiplier,
      logit_scale: json.logits_scaling,
    };
    return {
      architecture,
      scales: architecture === 'granite' ? scales : noScales,
      layers: json.num_hidden_layers,
      contextLength: json.max_position_embeddings,
      width: json.hidden_size,
      feedForward: json.shared_intermediate_size ?? json.intermediate_size,
      heads: json.num_attention_heads,
      kvHeads: json.num_key_value_heads ?? json.num_attention_heads,
      headWidth,
      vocabulary: json.vocab_size,
      normEpsilon: json.rms_norm_eps,
      hasTiedOutput: json.tie_word_embeddings,
      rope: { base: scaling.rope_theta ?? json.rope_theta, width: headWidth, scaling },
      tokenIds: { bos: json.bos_token_id, eos: json.eos_token_id, pad: json.pad_token_id },
    };
  });
