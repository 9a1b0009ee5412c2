import { PackedArray, type GgufHeader } from './gguf/header';
import { familyNameKeys, findFillInFamily } from './identity/fill-in-families';

/** Whether it is of a known family, or llama.cpp will find a prefix, a suffix and a middle token by id or by text. */
export function canFillIn(metadata: GgufHeader['metadata']): boolean {
  const tokens = metadata.get('tokenizer.ggml.tokens');
  if (!(tokens instanceof PackedArray)) return false;
  const names = familyNameKeys.map((key) => metadata.get(key)).filter((value) => typeof value === 'string');
  if (findFillInFamily({ names: names.join(' '), hasToken: (text) => tokens.includes(text) })) return true;
  return ([0, 1, 2] as const).every(
    (role) =>
      keys.some((names) => metadata.has(`tokenizer.ggml.${names[role]}_token_id`)) ||
      spellings.some((texts) => tokens.includes(texts[role])),
  );
}

type PerRole = readonly [prefix: string, suffix: string, middle: string];

const keys: PerRole[] = [
  ['fim_pre', 'fim_suf', 'fim_mid'],
  ['prefix', 'suffix', 'middle'],
];

const spellings: PerRole[] = [
  ['<|fim_prefix|>', '<|fim_suffix|>', '<|fim_middle|>'],
  ['<fim_prefix>', '<fim_suffix>', '<fim_middle>'],
  ['<fim-prefix>', '<fim-suffix>', '<fim-middle>'],
  ['<|code_prefix|>', '<|code_suffix|>', '<|code_middle|>'],
  ['<|prefix|>', '<|suffix|>', '<|middle|>'],
  ['<|plamo:fim_prefix|>', '<|plamo:fim_suffix|>', '<|plamo:fim_middle|>'],
  ['<｜fim▁begin｜>', '<｜fim▁hole｜>', '<｜fim▁end｜>'],
  ['<PRE>', '<SUF>', '<MID>'],
  ['▁<PRE>', '▁<SUF>', '▁<MID>'],
];
