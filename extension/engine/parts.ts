import type { Prompt } from '../protocol/engine-api';
import { InputError } from '../protocol/errors';
import type { ModelFacts, NativeModel } from './addon';

interface Tokenizer {
  native: Pick<NativeModel, 'tokenize' | 'piece' | 'hasLongerToken'>;
  facts: Pick<ModelFacts, 'tokens'>;
}

/** A word that is cut short may fall into several tokens, but seldom into more than this. */
const maxUnfinishedTokens = 4;

/** For an unfinished prompt, `start` is the end of its text, which the tokens leave out. */
export function tokenizeParts(
  { native, facts }: Tokenizer,
  { parts, isUnfinished }: Extract<Prompt, { kind: 'parts' }>,
): { tokens: number[]; start?: Buffer } {
  const firstText = parts.find((part) => 'text' in part);
  const tokenized = parts.map((part) => {
    if ('text' in part) return part === firstText ? native.tokenize(part.text) : tokenizeFollowing(native, part.text);
    const token = facts.tokens[part.marker];
    if (token === undefined) {
      throw new InputError(`This model has no ${part.marker} token. Choose one that is trained to fill in code.`);
    }
    return [token];
  });
  const tokens = [facts.tokens.start ?? [], ...tokenized].flat();
  const endsInText = 'text' in (parts.at(-1) ?? {});
  if (!isUnfinished || !endsInText) return { tokens };

  const ending = tokens.slice(1).slice(-maxUnfinishedTokens);
  const inLastPart = ending.slice(Math.max(0, ending.length - (tokenized.at(-1)?.length ?? 0)));
  const pieces = inLastPart.map((token) => native.piece(token, false));
  while (pieces.length > 0 && !native.hasLongerToken(Buffer.concat(pieces))) pieces.shift();
  return { tokens: tokens.slice(0, tokens.length - pieces.length), start: Buffer.concat(pieces) };
}

/** SentencePiece puts a space before every text, which in the middle of a prompt would shift the indentation. */
function tokenizeFollowing(native: Tokenizer['native'], text: string): number[] {
  const lead = native.tokenize('\n');
  if (lead.length === 1) return native.tokenize(text);
  const tokens = native.tokenize(`\n${text}`);
  return lead.every((token, index) => token === tokens[index]) ? tokens.slice(lead.length) : native.tokenize(text);
}
