import type { ChatMessage, Prompt } from '../protocol/engine-api';
import { InputError } from '../protocol/errors';
import type { ModelFacts, NativeModel } from './addon';
import { tokenizeParts } from './parts';

interface Tokenizer {
  native: Pick<NativeModel, 'tokenize' | 'tokenizeChat' | 'piece' | 'hasLongerToken'>;
  facts: Pick<ModelFacts, 'tokens'>;
}

interface TokenizedPrompt {
  tokens: number[];
  omittedMessages: number;
  /** The end of the prompt's text, which is not in `tokens`: the model has to write it first. */
  start?: Buffer;
}

/** The prompt's tokens, with room left in the context for at least one more. */
export function tokenizePrompt(
  model: Tokenizer,
  prompt: Prompt,
  { context, maxTokens }: { context: number; maxTokens: number },
): TokenizedPrompt {
  const result =
    prompt.kind === 'chat'
      ? fitChat(model, prompt.messages, context - Math.min(maxTokens, Math.ceil(context / 4)))
      : { ...tokenizeParts(model, prompt), omittedMessages: 0 };
  if (result.tokens.length === 0) throw new InputError('The prompt is empty. Give the model some text to continue.');
  if (result.tokens.length >= context) {
    throw new InputError(
      `The prompt has ${result.tokens.length} tokens, which leaves no room in a context of ${context}. ` +
        'Shorten it, or set a larger context.',
    );
  }
  return result;
}

/** Leaves out the fewest of the oldest turns, but never the system message or the latest question. */
function fitChat({ native }: Tokenizer, messages: ChatMessage[], limit: number): TokenizedPrompt {
  const kept = messages[0]?.role === 'system' ? 1 : 0;
  const without = (omittedMessages: number): TokenizedPrompt => ({
    tokens: native.tokenizeChat(messages.toSpliced(kept, omittedMessages)),
    omittedMessages,
  });
  const whole = without(0);
  if (whole.tokens.length <= limit) return whole;

  const cuts = messages.flatMap(({ role }, index) => (role === 'user' && index > kept ? [index - kept] : []));
  let [low, high] = [0, cuts.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (without(cuts[middle] ?? 0).tokens.length <= limit) high = middle;
    else low = middle + 1;
  }
  return without(cuts[low] ?? 0);
}
