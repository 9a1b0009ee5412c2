import { GGMLQuantizationType } from '@huggingface/gguf';
import { bytesOf, field, type Fields } from '../../extension/models/gguf/encoding';
import { toHalves } from '../../extension/models/gguf/half';
import { writeGguf, type GgufTensor } from '../../extension/models/gguf/writer';

export interface RandomModel {
  architecture: 'llama' | 'qwen2' | 'qwen3';
  layers: number;
  width: number;
  feedForward: number;
  heads: number;
  kvHeads: number;
  vocabulary: number;
  /** Of the matrices. One seed gives the same weights in each type, up to its rounding. */
  type: 'f32' | 'f16' | 'q8_0';
  seed: number;
  fillIn: boolean;
  /** Tokens that name a repository and set its files apart. */
  repository: boolean;
  /** Null leaves it out. */
  chatTemplate: string | null;
  contextLength: number;
}

/**
 * Writes a model that llama.cpp runs and whose text is noise. Every layer keeps its activations near unit size and no
 * two rows are alike, so a wrong shard of any weight, bias or norm shows in the logits.
 *
 * Tokens 0 to 2 are `<unk>`, `<s>` and `</s>`, and byte `b` is token `3 + b`. Any text is one token a byte.
 */
export async function writeRandomModel(path: string, options: Partial<RandomModel> = {}): Promise<void> {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const model: RandomModel = { ...defaults, ...Object.fromEntries(given) };
  if (model.width % model.heads !== 0 || model.heads % model.kvHeads !== 0) {
    throw new Error('The width must be a multiple of the heads, and the heads of the KV heads.');
  }
  await writeGguf(path, { ...shapeFields(model), ...tokenizerFields(model) }, tensors(model));
}

export const chatMl =
  "{% for message in messages %}{{ '<|im_start|>' + message.role + '\\n' + message.content + '<|im_end|>\\n' }}" +
  "{% endfor %}{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}";

const defaults: RandomModel = {
  architecture: 'llama',
  layers: 4,
  width: 256,
  feedForward: 768,
  heads: 8,
  kvHeads: 4,
  vocabulary: 512,
  type: 'f16',
  seed: 1,
  fillIn: false,
  repository: false,
  chatTemplate: chatMl,
  contextLength: 4096,
};

function shapeFields({ architecture, ...model }: RandomModel): Fields {
  return {
    'general.architecture': field.string(architecture),
    'general.name': field.string(`Random ${architecture}`),
    [`${architecture}.block_count`]: field.uint32(model.layers),
    [`${architecture}.context_length`]: field.uint32(model.contextLength),
    [`${architecture}.embedding_length`]: field.uint32(model.width),
    [`${architecture}.feed_forward_length`]: field.uint32(model.feedForward),
    [`${architecture}.attention.head_count`]: field.uint32(model.heads),
    [`${architecture}.attention.head_count_kv`]: field.uint32(model.kvHeads),
    [`${architecture}.attention.layer_norm_rms_epsilon`]: field.float32(1e-5),
  };
}

function tokenizerFields({ vocabulary, fillIn, repository, chatTemplate }: RandomModel): Fields {
  const [normal, unknown, control, byte] = [1, 2, 3, 6];
  const ofType = (type: number, texts: string[]) => texts.map((text) => ({ text, type }));
  const numbered = (length: number, text: (index: number) => string) => Array.from({ length }, (_, i) => text(i));
  const bytes = numbered(256, (value) => `<0x${value.toString(16).toUpperCase().padStart(2, '0')}>`);
  const fixed = [
    ...ofType(unknown, ['<unk>']),
    ...ofType(control, ['<s>', '</s>']),
    ...ofType(byte, bytes),
    // SentencePiece spells a space so. Without this token a space would come back as the three bytes of the sign.
    ...ofType(normal, ['▁']),
    ...ofType(control, ['<|im_start|>', '<|im_end|>']),
    ...ofType(control, fillIn ? ['<|fim_prefix|>', '<|fim_suffix|>', '<|fim_middle|>'] : []),
    ...ofType(control, repository ? ['<|repo_name|>', '<|file_sep|>'] : []),
  ];
  if (vocabulary < fixed.length) throw new Error(`The vocabulary must have at least ${fixed.length} tokens.`);
  const words = numbered(vocabulary - fixed.length, (index) => `▁w${index}`);
  const tokens = [...fixed, ...ofType(normal, words)];
  return {
    'tokenizer.ggml.model': field.string('llama'),
    'tokenizer.ggml.tokens': field.strings(tokens.map(({ text }) => text)),
    'tokenizer.ggml.token_type': field.int32s(tokens.map(({ type }) => type)),
    'tokenizer.ggml.bos_token_id': field.uint32(1),
    'tokenizer.ggml.eos_token_id': field.uint32(2),
    'tokenizer.ggml.add_space_prefix': field.boolean(false),
    'tokenizer.chat_template': chatTemplate === null ? undefined : field.string(chatTemplate),
  };
}

function tensors({ architecture, layers, width, feedForward, heads, kvHeads, vocabulary, type, seed }: RandomModel) {
  const random = seededRandom(seed);
  const tensor = (name: string, shape: [number] | [number, number], mean: number, deviation: number): GgufTensor => {
    const [columns, rows = 1] = shape;
    const encoding = encodings[shape.length === 1 ? 'f32' : type];
    if (columns % encoding.block !== 0) throw new Error(`Rows of ${type} must be multiples of ${encoding.block} long.`);
    function* chunks() {
      for (let row = 0; row < rows; row += 256) {
        const values = new Float32Array(columns * Math.min(256, rows - row));
        yield encoding.encode(values.map(() => mean + deviation * Math.sqrt(12) * (random() - 0.5)));
      }
    }
    return { name, shape, type: encoding.type, chunks };
  };
  const matrix = (name: string, from: number, to: number) => tensor(`${name}.weight`, [from, to], 0, from ** -0.5);
  const norm = (name: string, length: number) => tensor(`${name}.weight`, [length], 1, 0.25);
  const bias = (name: string, length: number) => tensor(`${name}.bias`, [length], 0, 0.5);

  const headWidth = width / heads;
  const projections = Object.entries({ q: width, k: headWidth * kvHeads, v: headWidth * kvHeads });
  const layer = (block: string) => [
    norm(`${block}.attn_norm`, width),
    ...projections.map(([name, length]) => matrix(`${block}.attn_${name}`, width, length)),
    ...(architecture === 'qwen2' ? projections.map(([name, length]) => bias(`${block}.attn_${name}`, length)) : []),
    ...(architecture === 'qwen3' ? ['q', 'k'].map((name) => norm(`${block}.attn_${name}_norm`, headWidth)) : []),
    matrix(`${block}.attn_output`, width, width),
    norm(`${block}.ffn_norm`, width),
    matrix(`${block}.ffn_gate`, width, feedForward),
    matrix(`${block}.ffn_up`, width, feedForward),
    matrix(`${block}.ffn_down`, feedForward, width),
  ];
  return [
    tensor('token_embd.weight', [width, vocabulary], 0, 1),
    ...Array.from({ length: layers }, (_, index) => layer(`blk.${index}`)).flat(),
    norm('output_norm', width),
    matrix('output', width, vocabulary),
  ];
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
