import * as z from 'zod';
import { CheckpointError } from './checkpoint-json';

/**
 * llama.cpp does not read how text is cut into words before merging: it has the known ways built in, by name.
 * A near match would load and then tokenize wrongly, so only an exact one is accepted.
 */
export function nameOfPreTokenizer(steps: PreTokenizer, ignoresMerges: boolean): string {
  const cuts = steps.map(describe).join(' then ');
  const match = known.find((way) => way.cuts.join(' then ') === cuts && way.ignoresMerges === ignoresMerges);
  if (!match) throw new CheckpointError(`tokenizer.json has an unknown pre_tokenizer (${cuts})`);
  return match.name;
}

const stepSchema = z.union([
  z.object({ type: z.literal('ByteLevel'), add_prefix_space: z.literal(false), use_regex: z.boolean().default(true) }),
  z.object({ type: z.literal('Digits'), individual_digits: z.literal(true) }),
  z.object({
    type: z.literal('Split'),
    pattern: z.object({ Regex: z.string() }),
    behavior: z.literal('Isolated'),
    invert: z.literal(false),
  }),
  // Removing what does not match is the same, since the known patterns match everything.
  z.object({
    type: z.literal('Split'),
    pattern: z.object({ Regex: z.string() }),
    behavior: z.literal('Removed'),
    invert: z.literal(true),
  }),
]);

export const preTokenizerSchema = z.union([
  z.object({ pretokenizers: z.array(stepSchema) }).transform(({ pretokenizers }) => pretokenizers),
  stepSchema.transform((step) => [step]),
]);

type PreTokenizer = z.infer<typeof preTokenizerSchema>;

function describe(step: PreTokenizer[number]): string {
  switch (step.type) {
    case 'ByteLevel':
      return step.use_regex ? 'GPT-2 words as bytes' : 'bytes';
    case 'Digits':
      return 'digits';
    case 'Split':
      return step.pattern.Regex;
  }
}

/** The pattern in the tokenizer.json of Llama 3 and of Qwen, which differ only in how they group digits. */
const words = (number: string): string =>
  String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|${number}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;

const known = [
  { name: 'gpt-2', cuts: ['GPT-2 words as bytes'], ignoresMerges: false },
  { name: 'smollm', cuts: ['digits', 'GPT-2 words as bytes'], ignoresMerges: false },
  { name: 'qwen2', cuts: [words(String.raw`\p{N}`), 'bytes'], ignoresMerges: false },
  { name: 'llama-bpe', cuts: [words(String.raw`\p{N}{1,3}`), 'bytes'], ignoresMerges: true },
  { name: 'dbrx', cuts: [words(String.raw`\p{N}{1,3}`), 'bytes'], ignoresMerges: false },
];
