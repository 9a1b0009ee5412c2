import { GGMLQuantizationType } from '@huggingface/gguf';
import { readdirSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, it } from 'vitest';
import { encodeUint64 } from '../../../extension/models/gguf/encoding';
import { checkSize } from '../../../extension/models/import/checkpoint-json';
import {
  checkSettings,
  importCheckpoint,
  type ImportOptions,
} from '../../../extension/models/import/import-checkpoint';
import { checkpointLimits } from '../../../extension/models/limits';
import { readBack, refusal, scratchFolder } from './files';
import { bpe, byteLevel, tinyCheckpoint, type TinyCheckpoint } from './tiny-checkpoint';

let output: string;
beforeEach(() => {
  output = scratchFolder();
});

async function convertFiles(files: Record<string, Buffer | undefined>, options: Partial<ImportOptions> = {}) {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) if (content) writeFileSync(join(folder, name), content);
  await importCheckpoint(folder, join(output, 'tiny.gguf'), { name: 'Tiny', ...options });
  return readBack(join(output, 'tiny.gguf'));
}

const convert = (checkpoint?: TinyCheckpoint) => convertFiles(tinyCheckpoint(checkpoint));
const counting = (length: number) => Array.from({ length }, (_, index) => index);
/** Of a matrix that counted up in rows of 8: where each row came from. */
const rowOrder = (values: number[] = []) => values.filter((_, index) => index % 8 === 0).map((first) => first / 8);

describe('weights', () => {
  it.each(['F32', 'F16', 'BF16'] as const)('in %s become F16 matrices and F32 vectors', async (dtype) => {
    const { tensors } = await convert({ dtype, files: 2 });
    expect(Object.keys(tensors)).toHaveLength(12);
    expect(tensors['blk.0.ffn_down.weight']).toMatchObject({ type: GGMLQuantizationType.F16, shape: [12, 8] });
    expect(tensors['blk.0.ffn_down.weight']?.floats()).toEqual(counting(96));
    expect(tensors['output_norm.weight']).toMatchObject({ type: GGMLQuantizationType.F32, shape: [8] });
    expect(tensors['output_norm.weight']?.floats()).toEqual(counting(8));
  });

  it('larger than a chunk arrive whole', async () => {
    const shapes = { 'model.embed_tokens.weight': [70_000, 8], 'lm_head.weight': undefined };
    const value = (index: number) => index % 251;
    const { tensors } = await convert({ config: { vocab_size: 70_000, tie_word_embeddings: true }, shapes, value });
    expect(tensors['token_embd.weight']?.floats().filter((found, index) => found === value(index))).toHaveLength(
      560_000,
    );
  });

  it("of Llama's queries and keys have the halves of each head interleaved", async () => {
    const { tensors } = await convert();
    expect(rowOrder(tensors['blk.0.attn_q.weight']?.floats())).toEqual([0, 2, 1, 3, 4, 6, 5, 7]);
    expect(rowOrder(tensors['blk.0.attn_k.weight']?.floats())).toEqual([0, 2, 1, 3]);
    expect(rowOrder(tensors['blk.0.attn_v.weight']?.floats())).toEqual([0, 1, 2, 3]);
  });

  it.each([
    ['Qwen2', 'blk.0.attn_v.bias'],
    ['Qwen3', 'blk.0.attn_k_norm.weight'],
  ] as const)('of %s keep their order, and include %s', async (family, name) => {
    const { metadata, tensors } = await convert({ family });
    expect(metadata['general.architecture']).toBe(family.toLowerCase());
    expect(rowOrder(tensors['blk.0.attn_q.weight']?.floats())).toEqual(counting(8));
    expect(tensors[name]?.floats()).toEqual(counting(4));
  });

  it('of Granite come apart into gate and up, and bring their scales', async () => {
    const config = {
      attention_multiplier: 0.25,
      embedding_multiplier: 12,
      residual_multiplier: 0.5,
      logits_scaling: 4,
    };
    const { metadata, tensors } = await convert({ family: 'GraniteMoeHybrid', config });
    expect(rowOrder(tensors['blk.0.ffn_gate.weight']?.floats())).toEqual(counting(12));
    expect(rowOrder(tensors['blk.0.ffn_up.weight']?.floats())).toEqual(counting(24).slice(12));
    expect(rowOrder(tensors['blk.0.attn_k.weight']?.floats())).toEqual([0, 2, 1, 3]);
    expect(metadata).toMatchObject({
      'granite.attention.scale': 0.25,
      'granite.embedding_scale': 12,
      'granite.residual_scale': 0.5,
      'granite.logit_scale': 4,
    });
  });

  it('have no output head when it is tied, even if one is stored', async () => {
    expect((await convert({ config: { tie_word_embeddings: true } })).tensors['output.weight']).toBeUndefined();
  });
});

describe('metadata', () => {
  it('has the shape and the tokenizer', async () => {
    const settings = { added_tokens_decoder: { 7: { content: '<pad>', special: true } } };
    expect((await convert({ config: { bos_token_id: 4 }, settings })).metadata).toMatchObject({
      'general.name': 'Tiny',
      'llama.block_count': 1,
      'llama.context_length': 128,
      'llama.attention.head_count_kv': 1,
      'llama.attention.key_length': 4,
      'llama.attention.layer_norm_rms_epsilon': 0.25,
      'llama.rope.freq_base': 500,
      'tokenizer.ggml.pre': 'gpt-2',
      'tokenizer.ggml.tokens': ['a', 'b', 'ab', 'Ġ', '<s>', '<|im_end|>', '<think>', '<pad>', '[PAD8]', '[PAD9]'],
      'tokenizer.ggml.token_type': [1, 1, 1, 1, 3, 3, 4, 3, 5, 5],
      'tokenizer.ggml.merges': ['a b'],
      'tokenizer.ggml.bos_token_id': 4,
      'tokenizer.ggml.eos_token_id': 5,
      'tokenizer.ggml.add_bos_token': false,
      'tokenizer.chat_template': '{{ messages }}',
    });
  });

  it('comes from the newer spellings too', async () => {
    const files = tinyCheckpoint({
      config: { rope_parameters: { rope_type: 'default', rope_theta: 900 } },
      settings: { bos_token: { content: '<s>' } },
      tokenizer: {
        model: { ...bpe, merges: [['a', 'b']] },
        pre_tokenizer: { pretokenizers: [{ type: 'Digits', individual_digits: true }, byteLevel] },
        post_processor: { type: 'TemplateProcessing', single: [{ SpecialToken: { id: '<s>' } }, { Sequence: {} }] },
      },
    });
    expect((await convertFiles({ ...files, 'chat_template.jinja': Buffer.from('own file') })).metadata).toMatchObject({
      'llama.rope.freq_base': 900,
      'tokenizer.ggml.pre': 'smollm',
      'tokenizer.ggml.merges': ['a b'],
      'tokenizer.ggml.add_bos_token': true,
      'tokenizer.ggml.add_eos_token': false,
      'tokenizer.chat_template': 'own file',
    });
  });

  it('has the sampling that the makers recommend, as far as that makes sense', async () => {
    const samplingFrom = async (text: string) => {
      const { metadata } = await convertFiles({ ...tinyCheckpoint(), 'generation_config.json': Buffer.from(text) });
      return Object.entries(metadata).filter(([key]) => key.startsWith('general.sampling.'));
    };
    const advice = { temperature: 0.5, top_k: 20, top_p: 'high', min_p: null, repetition_penalty: 1.25 };
    expect(await samplingFrom(JSON.stringify(advice))).toEqual([
      ['general.sampling.temp', 0.5],
      ['general.sampling.top_k', 20],
      ['general.sampling.penalty_repeat', 1.25],
    ]);
    expect(await samplingFrom('{"temperature": 0.5,}')).toEqual([]);
  });

  it('has YaRN scaling', async () => {
    const rope_scaling = { type: 'yarn', factor: 4, original_max_position_embeddings: 32 };
    expect((await convert({ config: { rope_scaling } })).metadata).toMatchObject({
      'llama.rope.scaling.type': 'yarn',
      'llama.rope.scaling.factor': 4,
      'llama.rope.scaling.original_context_length': 32,
    });
  });

  it("has Llama 3's scaling as a tensor that slows only the slow rotation", async () => {
    const bands = { low_freq_factor: 1, high_freq_factor: 4, original_max_position_embeddings: 64 };
    const { tensors } = await convert({ config: { rope_scaling: { rope_type: 'llama3', factor: 8, ...bands } } });
    expect(tensors['rope_freqs.weight']?.floats()).toEqual([1, 8]);
  });
});

describe('a refusal names its cause and leaves no file', () => {
  const addsThink = { type: 'TemplateProcessing', single: [{ SpecialToken: { id: '<think>' } }, { Sequence: {} }] };
  it.each<[string, TinyCheckpoint]>([
    ['"GemmaForCausalLM"', { config: { architectures: ['GemmaForCausalLM'] } }],
    ['hidden_act "gelu"', { config: { hidden_act: 'gelu' } }],
    ['"nope"', { family: 'GraniteMoeHybrid', config: { position_embedding_type: 'nope' } }],
    ['use_sliding_window true', { config: { use_sliding_window: true } }],
    ['quantization_config {"quant_method":"awq"}', { config: { quantization_config: { quant_method: 'awq' } } }],
    ['"dynamic"', { config: { rope_scaling: { rope_type: 'dynamic', factor: 2 } } }],
    ['config.json has no hidden_size', { config: { hidden_size: undefined } }],
    ['num_hidden_layers 4001, over the limit of 4000', { config: { num_hidden_layers: 4001 } }],
    ['vocab_size 4000001, over the limit of 4000000', { config: { vocab_size: 4_000_001 } }],
    ['config.json calls for [4000000, 8]', { config: { num_hidden_layers: 4000, vocab_size: 4_000_000 } }],
    ['the tensor a\ufffd[2J has no place', { shapes: { 'a\x1b[2J': [1] } }],
    ['dtype "I8"', { dtype: 'I8' }],
    ['lm_head.weight is missing', { shapes: { 'lm_head.weight': undefined } }],
    ['lm_head.bias has no place in llama', { shapes: { 'lm_head.bias': [10] } }],
    ['model.norm.weight has the shape [9]', { shapes: { 'model.norm.weight': [9] } }],
    ['the value 65536, which F16 cannot hold', { value: () => 65536 }],
    ['model.byte_fallback true', { tokenizer: { model: { ...bpe, byte_fallback: true } } }],
    ['normalizer.type "Lowercase"', { tokenizer: { normalizer: { type: 'Lowercase' } } }],
    ['Metaspace', { tokenizer: { pre_tokenizer: { type: 'Metaspace' } } }],
    ['unknown pre_tokenizer (bytes)', { tokenizer: { pre_tokenizer: { ...byteLevel, use_regex: false } } }],
    ['adds <think> to every text', { tokenizer: { post_processor: addsThink } }],
    ['the token late has the id 10', { tokenizer: { added_tokens: [{ id: 10, content: 'late' }] } }],
  ])('%s', async (cause, checkpoint) => {
    expect(await refusal(convert(checkpoint))).toContain(cause);
    expect(readdirSync(output)).toEqual([]);
  });

  it.each(Object.entries(tinyCheckpoint()))('%s is missing or cut off', async (name, content) => {
    expect(await refusal(convertFiles({ ...tinyCheckpoint(), [name]: undefined }))).toContain(`${name} is missing`);
    const cutOff = { ...tinyCheckpoint(), [name]: content.subarray(0, -1) };
    expect(await refusal(convertFiles(cutOff))).toContain(`${name} is damaged`);
  });
});

describe('the limits of size', () => {
  const { settingsBytes, tokenizerBytes } = checkpointLimits;
  const padded = (json: Buffer, bytes: number) => Buffer.concat([json, Buffer.alloc(bytes - json.length, ' ')]);

  /** A sound checkpoint, in which the settings and the header of the weights are this much above their limit. */
  function checkpointOver({ settings = 0, header = 0 }) {
    const { 'tokenizer_config.json': config, 'model.safetensors': weights, ...others } = tinyCheckpoint();
    const dataStart = 8 + weights.readUInt32LE();
    const json = padded(weights.subarray(8, dataStart), settingsBytes + header);
    return {
      ...others,
      'tokenizer_config.json': padded(config, settingsBytes + settings),
      'model.safetensors': Buffer.concat([encodeUint64(json.length), json, weights.subarray(dataStart)]),
    };
  }

  it('admit settings and a header up to the last byte, and no more', async () => {
    expect((await convertFiles(checkpointOver({}))).metadata['general.name']).toBe('Tiny');
    const excess = 'has 16 MiB, over the limit of 16 MiB. Use a GGUF version';
    expect(await refusal(convertFiles(checkpointOver({ settings: 1 })))).toContain(`tokenizer_config.json ${excess}`);
    expect(await refusal(convertFiles(checkpointOver({ header: 1 })))).toContain(`of model.safetensors ${excess}`);
  });

  it('admit a larger tokenizer, but refuse one above its own limit unread', async () => {
    const folder = scratchFolder();
    const files = tinyCheckpoint();
    files['tokenizer.json'] = padded(files['tokenizer.json'], settingsBytes + 1);
    for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
    await expect(checkSettings(folder)).resolves.toBeUndefined();
    expect(() => checkSize('tokenizer.json', tokenizerBytes)).not.toThrow();

    // Too long for a string, so reading it would fail in another way.
    truncateSync(join(folder, 'tokenizer.json'), 2 ** 33);
    expect(await refusal(checkSettings(folder))).toContain('tokenizer.json has 8 GiB, over the limit of 256 MiB');
  });
});

it('leaves no file when cancelled', async () => {
  const cancel = new AbortController();
  const converting = convertFiles(tinyCheckpoint(), { signal: cancel.signal, onProgress: () => cancel.abort() });
  await expect(converting).rejects.toMatchObject({ name: 'AbortError' });
  expect(readdirSync(output)).toEqual([]);
});
