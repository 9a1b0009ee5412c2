// Most models read prefix, suffix and middle in that order, by tokens that llama.cpp finds. These were trained otherwise.

import type { Marker } from '../../protocol/engine-api';

/** All of them read the suffix first. */
export interface FillInFamily {
  /** How the vocabulary spells each. */
  markers: Record<'prefix' | 'suffix', string> & Partial<Record<Marker, string>>;
  /** For a family whose tokens other models have too. */
  claims?: (model: FillInClues) => boolean;
}

export interface FillInClues {
  /** All that may name its family: its names, its file and its pre-tokenizer. */
  names: string;
  hasToken(spelling: string): boolean;
}

const families: Record<string, FillInFamily> = {
  // StarCoder spells its tokens alike, and reads the prefix first.
  Mellum: {
    markers: { prefix: '<fim_prefix>', suffix: '<fim_suffix>', middle: '<fim_middle>', fileSeparator: '<filename>' },
    claims: ({ names }) => /mellum/i.test(names),
  },
  // All of Mistral's models reserve these and `[MIDDLE]`, also those that never learnt to fill in.
  Codestral: {
    markers: { prefix: '[PREFIX]', suffix: '[SUFFIX]' },
    claims: (model) => (/codestral/i.test(model.names) && !/mamba/i.test(model.names)) || !model.hasToken('[MIDDLE]'),
  },
  'Seed-Coder': { markers: { prefix: '<[fim-prefix]>', suffix: '<[fim-suffix]>', middle: '<[fim-middle]>' } },
};

/** The keys of a header whose values are among `names`. */
export const familyNameKeys = ['general.name', 'general.basename', 'general.architecture', 'tokenizer.ggml.pre'];

export const findFillInFamily = (model: FillInClues): FillInFamily | undefined =>
  Object.values(families).find(
    ({ markers, claims }) =>
      model.hasToken(markers.prefix) && model.hasToken(markers.suffix) && (claims?.(model) ?? true),
  );
