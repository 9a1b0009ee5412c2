import type { Prompt } from '../protocol/engine-api';
import { InputError } from '../protocol/errors';
import type { ChatFacts, NativeChat } from './addon';
import { tokenizeChat } from './chat/chat-prompt';
import type { LoadedModel } from './loaded-model';
import { tokenizeParts } from './parts';
import type { Reading } from './stepper';
import { refuseEndlessText } from './text-length';

export interface TokenizedPrompt extends Reading {
  omittedMessages: number;
  /** The end of the prompt's text, which is not in `tokens`: the model has to write it first. */
  start?: Buffer;
  chat?: Pick<ChatFacts, 'stops' | 'markupTokens'> & { native: NativeChat; needsParsing: boolean };
}

export interface PromptLimits {
  context: number;
  maxTokens: number;
  separateReasoning?: boolean;
  signal: AbortSignal;
}

/** The prompt's tokens, with room left in the context for at least one more. */
export async function tokenizePrompt(
  model: LoadedModel,
  prompt: Prompt,
  limits: PromptLimits,
): Promise<TokenizedPrompt> {
  const result = prompt.kind === 'chat' ? await tokenizeChat(model, prompt, limits) : ofParts(model, prompt, limits);
  if (result.tokens.length === 0) throw new InputError('The prompt is empty. Give the model some text to continue.');
  if (result.tokens.length >= limits.context) {
    throw new InputError(
      `The prompt has ${result.tokens.length} tokens, which leaves no room in a context of ${limits.context}. ` +
        'Shorten it, or set a larger context.',
    );
  }
  return result;
}

function ofParts(
  model: LoadedModel,
  prompt: Extract<Prompt, { kind: 'parts' }>,
  { context }: PromptLimits,
): TokenizedPrompt {
  refuseEndlessText(
    prompt.parts.flatMap((part) => ('text' in part ? part.text : [])),
    context,
  );
  const { tokens, start } = tokenizeParts(model, prompt);
  return { tokens, start, settledTokens: tokens.length - 1, omittedMessages: 0 };
}
