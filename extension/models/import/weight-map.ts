import { CheckpointError } from './checkpoint-json';
import type { Config } from './config';
import type { StoredTensor } from './safetensors';

export interface Weight {
  /** In GGUF. */
  name: string;
  stored: StoredTensor;
  /** Set where the rows of each head have to be put in llama.cpp's order. */
  rotaryHeadWidth?: number;
  /** ggml rounds the input of an F16 matrix to F16 too, and this one's can be too large for that. */
  needsRange?: boolean;
}

/** Pairs the checkpoint's tensors with those that its configuration calls for. One too few or too many is refused. */
export function mapWeights(config: Config, tensors: ReadonlyMap<string, StoredTensor>): Weight[] {
  const unclaimed = new Map([...tensors].flatMap(unfuse));
  const weights = expectedWeights(config).map(({ source, name, shape, isRotated }) => {
    const stored = unclaimed.get(source);
    if (!stored) throw new CheckpointError(`the tensor ${source} is missing`);
    if (stored.shape.join() !== shape.join()) {
      const shapes = `[${stored.shape.join(', ')}], and config.json calls for [${shape.join(', ')}]`;
      throw new CheckpointError(`the tensor ${source} has the shape ${shapes}`);
    }
    unclaimed.delete(source);
    const needsRange = config.architecture === 'granite' && name.includes('.ffn_down.');
    return { name, stored, rotaryHeadWidth: isRotated ? config.headWidth : undefined, needsRange };
  });
  const surplus = [...unclaimed.keys()].find((source) => !derivable.test(source));
  if (surplus) throw new CheckpointError(`the tensor ${surplus} has no place in ${config.architecture}`);
  return weights;
}

/** Granite keeps the gate and the up projection in one matrix, the gate's rows first. */
function unfuse([name, stored]: [string, StoredTensor]): [string, StoredTensor][] {
  const [rows = 0, width = 0] = stored.shape;
  const [layer = '', role] = name.split('.shared_mlp.');
  if (role === 'output_linear.weight') return [[`${layer}.mlp.down_proj.weight`, stored]];
  if (role !== 'input_linear.weight') return [[name, stored]];
  return ['gate', 'up'].map((half, index) => [
    `${layer}.mlp.${half}_proj.weight`,
    {
      shape: [rows / 2, width],
      bytes: stored.bytes / 2,
      read: (first, elements) => stored.read(index * (rows / 2) * width + first, elements),
    },
  ]);
}

/** Some checkpoints also store a tied output head, or the rotary frequencies. */
const derivable = /^lm_head\.weight$|\.rotary_emb\.inv_freq$/;

interface Expected {
  source: string;
  name: string;
  shape: number[];
  isRotated: boolean;
}

function expectedWeights(config: Config): Expected[] {
  const { width, vocabulary } = config;
  const layers = Array.from({ length: config.layers }, (_, layer) =>
    layerWeights(config).map(({ source, name, ...rest }) => ({
      source: `model.layers.${layer}.${source}`,
      name: `blk.${layer}.${name}`,
      ...rest,
    })),
  );
  return [
    weight('model.embed_tokens', 'token_embd', [vocabulary, width]),
    ...layers.flat(),
    weight('model.norm', 'output_norm', [width]),
    ...(config.hasTiedOutput ? [] : [weight('lm_head', 'output', [vocabulary, width])]),
  ];
}

function layerWeights({ architecture, width, feedForward, heads, kvHeads, headWidth }: Config): Expected[] {
  const rotatesNeighbours = architecture === 'llama' || architecture === 'granite';
  const projections = Object.entries({ q: heads, k: kvHeads, v: kvHeads }).flatMap(([role, count]) => {
    const [source, name, rows] = [`self_attn.${role}_proj`, `attn_${role}`, count * headWidth];
    const matrix = { ...weight(source, name, [rows, width]), isRotated: rotatesNeighbours && role !== 'v' };
    return [
      matrix,
      ...(architecture === 'qwen2' ? [weight(source, name, [rows], 'bias')] : []),
      ...(architecture === 'qwen3' && role !== 'v'
        ? [weight(`self_attn.${role}_norm`, `${name}_norm`, [headWidth])]
        : []),
    ];
  });
  return [
    weight('input_layernorm', 'attn_norm', [width]),
    ...projections,
    weight('self_attn.o_proj', 'attn_output', [width, heads * headWidth]),
    weight('post_attention_layernorm', 'ffn_norm', [width]),
    weight('mlp.gate_proj', 'ffn_gate', [feedForward, width]),
    weight('mlp.up_proj', 'ffn_up', [feedForward, width]),
    weight('mlp.down_proj', 'ffn_down', [width, feedForward]),
  ];
}

function weight(source: string, name: string, shape: number[], suffix = 'weight'): Expected {
  return { source: `${source}.${suffix}`, name: `${name}.${suffix}`, shape, isRotated: false };
}
