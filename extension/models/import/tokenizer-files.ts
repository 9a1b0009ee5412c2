import * as z from 'zod';
import { readJson, readText } from './checkpoint-json';
import { preTokenizerSchema } from './pre-tokenizer';

export interface TokenizerFiles {
  tokenizer: z.infer<typeof tokenizerSchema>;
  settings: z.infer<typeof settingsSchema>;
  templateFile: string | undefined;
}

/** Reads a byte-level BPE tokenizer, and refuses any other. */
export async function readTokenizerFiles(folder: string): Promise<TokenizerFiles> {
  return {
    tokenizer: await readJson(folder, 'tokenizer.json', tokenizerSchema),
    settings: await readJson(folder, 'tokenizer_config.json', settingsSchema),
    templateFile: await readText(folder, 'chat_template.jinja'),
  };
}

const addedToken = z.object({
  content: z.string(),
  special: z.boolean().default(false),
  lstrip: z.literal(false).optional(),
  rstrip: z.literal(false).optional(),
  single_word: z.literal(false).optional(),
});

const postProcessor = z.union([
  z.object({ type: z.literal('ByteLevel') }),
  z.object({
    type: z.literal('TemplateProcessing'),
    single: z.array(z.object({ SpecialToken: z.object({ id: z.string() }).optional() })),
  }),
]);

const tokenizerSchema = z.object({
  model: z.object({
    type: z.literal('BPE'),
    // True for a SentencePiece vocabulary, such as that of Llama 2.
    byte_fallback: z.literal(false).optional(),
    continuing_subword_prefix: z.literal('').nullish(),
    end_of_word_suffix: z.literal('').nullish(),
    ignore_merges: z.boolean().default(false),
    // Not entry by entry, which would hold up the event loop for a large vocabulary.
    vocab: z.custom<Record<string, number>>((value) => typeof value === 'object' && value !== null),
    merges: z.custom<(string | [string, string])[]>(Array.isArray),
  }),
  added_tokens: z.array(addedToken.extend({ id: z.int() })).default([]),
  normalizer: z.object({ type: z.literal('NFC') }).nullish(),
  pre_tokenizer: preTokenizerSchema,
  post_processor: z
    .union([
      z.object({ processors: z.array(postProcessor) }).transform(({ processors }) => processors),
      postProcessor.transform((processor) => [processor]),
    ])
    .nullish(),
});

const tokenText = z.union([z.string(), addedToken.transform(({ content }) => content)]).nullish();

const settingsSchema = z.object({
  bos_token: tokenText,
  eos_token: tokenText,
  unk_token: tokenText,
  pad_token: tokenText,
  add_bos_token: z.boolean().nullish(),
  add_eos_token: z.boolean().nullish(),
  added_tokens_decoder: z.record(z.string(), addedToken).default({}),
  clean_up_tokenization_spaces: z.boolean().default(false),
  chat_template: z.string().nullish(),
});
