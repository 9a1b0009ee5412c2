import { familyNameKeys, findFillInFamily } from '../../models/identity/fill-in-families';
import type { Marker } from '../../protocol/engine-api';
import type { ModelFacts, NativeModel } from '../addon';

/** The tokens by which a model is asked to fill in, if it has any. */
export interface FillIn {
  tokens: Partial<Record<Marker, number>>;
  isSuffixFirst: boolean;
}

/** A family comes before llama.cpp's tokens, since early conversions gave any code model those of Code Llama. */
export function fillInOf(native: Pick<NativeModel, 'metadata' | 'findToken'>, facts: ModelFacts, name: string): FillIn {
  const family = findFillInFamily({
    names: [name, ...familyNameKeys.map((key) => native.metadata(key))].join(' '),
    hasToken: (spelling) => native.findToken(spelling) !== undefined,
  });
  if (family) {
    const tokens = Object.entries(family.markers).map(([marker, text]) => [marker, native.findToken(text)] as const);
    return { tokens: withoutMissing(Object.fromEntries(tokens)), isSuffixFirst: true };
  }
  const { prefix, suffix, middle, repository, fileSeparator } = facts.tokens;
  const hasAll = [prefix, suffix, middle].every((token) => token !== undefined);
  const tokens = { ...(hasAll && { prefix, suffix, middle }), repository, fileSeparator };
  return { tokens: withoutMissing(tokens), isSuffixFirst: false };
}

const withoutMissing = (tokens: FillIn['tokens']): FillIn['tokens'] =>
  Object.fromEntries(Object.entries<number | undefined>(tokens).filter(([, token]) => token !== undefined));
