import { formatInteger } from '../../base/text';
import { InputError } from '../../errors/errors';

/** No real text averages more. */
export const maxCharactersPerToken = 24;

/** Spares the tokenizer, which holds up every window, a text that plainly does not fit. */
export function refuseEndlessText(texts: string[], context: number): void {
  const characters = texts.reduce((sum, text) => sum + text.length, 0);
  if (characters <= maxCharactersPerToken * context) return;
  throw new InputError(
    `The prompt has ${formatInteger(characters)} characters, which leaves no room in a context of ${context} tokens. ` +
      'Shorten it, or set a larger context.',
  );
}
