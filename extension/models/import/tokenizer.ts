import { setImmediate } from 'node:timers/promises';
import { field, type Fields } from '../gguf/encoding';
import { CheckpointError } from './checkpoint-json';
import type { Config } from './config';
import { nameOfPreTokenizer } from './pre-tokenizer';
import { readTokenizerFiles, type TokenizerFiles } from './tokenizer-files';

/** The checkpoint's tokenizer and chat template as GGUF metadata. */
export async function tokenizerFields(folder: string, config: Config): Promise<Fields> {
  const files = await readTokenizerFiles(folder);
  const { tokenizer, settings, templateFile } = files;
  const preTokenizer = nameOfPreTokenizer(tokenizer.pre_tokenizer, tokenizer.model.ignore_merges);
  const { texts, types } = listTokens(files, config.vocabulary);
  // The event loop gets a turn between the two long steps.
  await setImmediate();

  const idField = (text: string | null | undefined, fallback = -1): Buffer | undefined => {
    const id = text ? texts.indexOf(text) : fallback;
    return id in texts ? field.uint32(id) : undefined;
  };
  const merges = tokenizer.model.merges.map((merge) => (typeof merge === 'string' ? merge : merge.join(' ')));
  const { addsBos, addsEos } = framing(files);
  const template = templateFile ?? settings.chat_template;
  return {
    'tokenizer.ggml.model': field.string('gpt2'),
    'tokenizer.ggml.pre': field.string(preTokenizer),
    'tokenizer.ggml.tokens': field.strings(texts),
    'tokenizer.ggml.token_type': field.int32s(types),
    'tokenizer.ggml.merges': field.strings(merges),
    'tokenizer.ggml.bos_token_id': idField(settings.bos_token, config.tokenIds.bos),
    'tokenizer.ggml.eos_token_id': idField(settings.eos_token, config.tokenIds.eos),
    'tokenizer.ggml.padding_token_id': idField(settings.pad_token, config.tokenIds.pad),
    'tokenizer.ggml.unknown_token_id': idField(settings.unk_token),
    'tokenizer.ggml.add_bos_token': field.boolean(addsBos),
    'tokenizer.ggml.add_eos_token': field.boolean(addsEos),
    'tokenizer.ggml.normalizer.nfc': field.boolean(Boolean(tokenizer.normalizer)),
    'tokenizer.ggml.clean_spaces': field.boolean(settings.clean_up_tokenization_spaces),
    'tokenizer.chat_template': template ? field.string(template) : undefined,
  };
}

const tokenType = { normal: 1, control: 3, userDefined: 4, unused: 5 };

/** One token for each row of the embedding, which often has spare ones. */
function listTokens({ tokenizer, settings }: TokenizerFiles, rows: number): { texts: string[]; types: number[] } {
  const texts = Array.from({ length: rows }, (_, id) => `[PAD${id}]`);
  const types = new Array<number>(rows).fill(tokenType.unused);
  const set = (id: number, text: string, type: number): void => {
    if (!(id in texts)) throw new CheckpointError(`the token ${text} has the id ${id}, and vocab_size is ${rows}`);
    texts[id] = text;
    types[id] = type;
  };
  const { vocab } = tokenizer.model;
  for (const text in vocab) set(Number(vocab[text]), text, tokenType.normal);

  const fromSettings = Object.entries(settings.added_tokens_decoder).map(([id, token]) => ({ ...token, id: +id }));
  for (const { id, content, special } of [...tokenizer.added_tokens, ...fromSettings]) {
    // Qwen does not mark <|fim_prefix|> and its like as special, though they must never show as text.
    set(id, content, special || /^<[|｜].*[|｜]>$/.test(content) ? tokenType.control : tokenType.userDefined);
  }
  return { texts, types };
}

/** Whether a text gets a token before or after it. A post-processor, where there is one, overrules the settings. */
function framing({ tokenizer, settings }: TokenizerFiles): { addsBos: boolean; addsEos: boolean } {
  if (!tokenizer.post_processor) {
    return { addsBos: settings.add_bos_token ?? false, addsEos: settings.add_eos_token ?? false };
  }
  const pieces = tokenizer.post_processor.flatMap((processor) => ('single' in processor ? processor.single : []));
  const frame = pieces.map((piece) => piece.SpecialToken?.id);
  const addsBos = frame.at(0) !== undefined && frame.at(0) === settings.bos_token;
  const addsEos = frame.at(-1) !== undefined && frame.at(-1) === settings.eos_token;
  const added = frame.filter((text) => text !== undefined);
  if (added.length > Number(addsBos) + Number(addsEos)) {
    throw new CheckpointError(`tokenizer.json has a post_processor that adds ${added.join(' ')} to every text`);
  }
  return { addsBos, addsEos };
}
