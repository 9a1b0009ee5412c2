import { createCipheriv } from 'node:crypto';
import { GGMLQuantizationType } from '@huggingface/gguf';
import { bytesOf, field } from '../models/gguf/encoding';
import { toHalves } from '../models/gguf/half';
import { writeGguf, type GgufTensor } from '../models/gguf/writer';

export type Shape = Record<'layers' | 'width' | 'feedForward' | 'heads' | 'kvHeads' | 'vocabulary', number>;

/** Writes a Llama of random Q4_0 weights, at about the speed of the disk. It has no tokenizer, so it takes only tokens. */
export function writeCheckModel(path: string, shape: Shape, signal?: AbortSignal): Promise<void> {
  const { layers, width, feedForward, heads, kvHeads, vocabulary } = shape;
  const fields = {
    'general.architecture': field.string('llama'),
    'llama.block_count': field.uint32(layers),
    'llama.context_length': field.uint32(8192),
    'llama.embedding_length': field.uint32(width),
    'llama.feed_forward_length': field.uint32(feedForward),
    'llama.attention.head_count': field.uint32(heads),
    'llama.attention.head_count_kv': field.uint32(kvHeads),
    'llama.attention.layer_norm_rms_epsilon': field.float32(1e-5),
    'llama.vocab_size': field.uint32(vocabulary),
    'tokenizer.ggml.model': field.string('no_vocab'),
  };

  const noise = seededNoise();
  const matrix = (name: string, from: number, to: number, deviation = from ** -0.5): GgufTensor => ({
    name: `${name}.weight`,
    type: GGMLQuantizationType.Q4_0,
    shape: [from, to],
    chunks: () => randomBlocks((from * to) / blockLength, deviation, noise),
  });
  const norm = (name: string): GgufTensor => ({
    name: `${name}.weight`,
    type: GGMLQuantizationType.F32,
    shape: [width],
    chunks: () => [bytesOf(new Float32Array(width).fill(1))],
  });
  const layer = (prefix: string): GgufTensor[] => [
    norm(`${prefix}.attn_norm`),
    matrix(`${prefix}.attn_q`, width, width),
    matrix(`${prefix}.attn_k`, width, (width / heads) * kvHeads),
    matrix(`${prefix}.attn_v`, width, (width / heads) * kvHeads),
    matrix(`${prefix}.attn_output`, width, width),
    norm(`${prefix}.ffn_norm`),
    matrix(`${prefix}.ffn_gate`, width, feedForward),
    matrix(`${prefix}.ffn_up`, width, feedForward),
    matrix(`${prefix}.ffn_down`, feedForward, width),
  ];
  const tensors = [
    matrix('token_embd', width, vocabulary, 1),
    ...Array.from({ length: layers }, (_, index) => layer(`blk.${index}`)).flat(),
    norm('output_norm'),
    matrix('output', width, vocabulary),
  ];
  return writeGguf(path, fields, tensors, signal);
}

/** A block is a half-precision scale and 32 values of four bits, which run from -8 to 7. */
const [blockLength, blockBytes, deviationOfValues] = [32, 18, 4.6];

function* randomBlocks(count: number, deviation: number, noise: (bytes: number) => Buffer): Generator<Buffer> {
  const [scale = 0] = toHalves(Float32Array.of(deviation / deviationOfValues));
  const sign = 0x8000;
  for (let left = count; left > 0; left -= 2 ** 16) {
    const blocks = noise(blockBytes * Math.min(left, 2 ** 16));
    const halves = new Uint16Array(blocks.buffer, blocks.byteOffset, blocks.length / 2);
    // The sign stays random, or the weights would have a mean.
    for (let at = 0; at < halves.length; at += blockBytes / 2) halves[at] = ((halves[at] ?? 0) & sign) | scale;
    yield blocks;
  }
}

/** A cipher's key stream is the same on every machine, and comes at gigabytes a second. */
function seededNoise(): (bytes: number) => Buffer {
  const cipher = createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16));
  return (bytes) => cipher.update(Buffer.alloc(bytes));
}
