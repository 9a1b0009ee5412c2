import { bytesOf } from '../../../extension/models/gguf/encoding';
import { toHalves } from '../../../extension/models/gguf/half';

export interface TinyCheckpoint {
  family?: 'Llama' | 'Qwen2' | 'Qwen3' | 'GraniteMoeHybrid';
  dtype?: keyof typeof encoders;
  /** These are laid over the defaults. Undefined removes a tensor. */
  config?: object;
  tokenizer?: object;
  settings?: object;
  shapes?: Record<string, number[] | undefined>;
  /** By default a tensor counts up from 0, which every type holds exactly. */
  value?: (index: number) => number;
  files?: 1 | 2;
}

/** The files of a one-layer model of width 8, with two heads and one KV head, as transformers saves them. */
export function tinyCheckpoint(options: TinyCheckpoint = {}): Record<string, Buffer> {
  const { family = 'Llama', dtype = 'BF16', value = (index) => index, files = 1 } = options;
  const shapes = Object.entries({ ...commonShapes, ...familyShapes[family], ...options.shapes });
  const tensors = shapes.flatMap(([name, shape]) => {
    if (!shape) return [];
    const length = shape.reduce((product, side) => product * side);
    return { name, dtype, shape, data: bytesOf(encoders[dtype](Float32Array.from({ length }, (_, i) => value(i)))) };
  });
  const json = (content: object) => Buffer.from(JSON.stringify(content));
  return {
    'config.json': json({ ...config, architectures: [`${family}ForCausalLM`], ...options.config }),
    'tokenizer.json': json({ ...tokenizer, ...options.tokenizer }),
    'tokenizer_config.json': json({ eos_token: '<|im_end|>', chat_template: '{{ messages }}', ...options.settings }),
    ...(files === 1 && { 'model.safetensors': safetensors(tensors) }),
    ...(files === 2 && {
      'model-00001-of-00002.safetensors': safetensors(tensors.slice(0, 4)),
      'model-00002-of-00002.safetensors': safetensors(tensors.slice(4)),
    }),
  };
}

export const byteLevel = { type: 'ByteLevel', add_prefix_space: false, use_regex: true };
export const bpe = { type: 'BPE', vocab: { a: 0, b: 1, ab: 2, Ġ: 3 }, merges: ['a b'] };

const config = {
  num_hidden_layers: 1,
  max_position_embeddings: 128,
  hidden_size: 8,
  intermediate_size: 12,
  num_attention_heads: 2,
  num_key_value_heads: 1,
  vocab_size: 10,
  rms_norm_eps: 0.25,
  rope_theta: 500,
};

const tokenizer = {
  model: bpe,
  pre_tokenizer: byteLevel,
  added_tokens: [
    { id: 4, content: '<s>', special: true },
    { id: 5, content: '<|im_end|>', special: false },
    { id: 6, content: '<think>', special: false },
  ],
};

const layer = (shapes: Record<string, number[] | undefined>) =>
  Object.fromEntries(Object.entries(shapes).map(([name, shape]) => [`model.layers.0.${name}`, shape]));

const commonShapes = {
  'model.embed_tokens.weight': [10, 8],
  'model.norm.weight': [8],
  'lm_head.weight': [10, 8],
  ...layer({
    'input_layernorm.weight': [8],
    'post_attention_layernorm.weight': [8],
    'self_attn.q_proj.weight': [8, 8],
    'self_attn.k_proj.weight': [4, 8],
    'self_attn.v_proj.weight': [4, 8],
    'self_attn.o_proj.weight': [8, 8],
    'mlp.gate_proj.weight': [12, 8],
    'mlp.up_proj.weight': [12, 8],
    'mlp.down_proj.weight': [8, 12],
  }),
};

const familyShapes = {
  Llama: {},
  Qwen2: layer({ 'self_attn.q_proj.bias': [8], 'self_attn.k_proj.bias': [4], 'self_attn.v_proj.bias': [4] }),
  Qwen3: layer({ 'self_attn.q_norm.weight': [4], 'self_attn.k_norm.weight': [4] }),
  GraniteMoeHybrid: layer({
    'mlp.gate_proj.weight': undefined,
    'mlp.up_proj.weight': undefined,
    'mlp.down_proj.weight': undefined,
    'shared_mlp.input_linear.weight': [24, 8],
    'shared_mlp.output_linear.weight': [8, 12],
  }),
};

const encoders = {
  F32: (values: Float32Array) => values,
  F16: toHalves,
  BF16: (values: Float32Array) => Uint16Array.from(new Uint32Array(values.buffer), (word) => word >>> 16),
  I8: (values: Float32Array) => Int8Array.from(values),
};

function safetensors(tensors: { name: string; dtype: string; shape: number[]; data: Buffer }[]): Buffer {
  let end = 0;
  const entries = tensors.map(({ name, data, ...rest }) => [
    name,
    { ...rest, data_offsets: [end, (end += data.length)] },
  ]);
  const header = Buffer.from(JSON.stringify({ __metadata__: { format: 'pt' }, ...Object.fromEntries(entries) }));
  return Buffer.concat([bytesOf(BigUint64Array.of(BigInt(header.length))), header, ...tensors.map(({ data }) => data)]);
}
