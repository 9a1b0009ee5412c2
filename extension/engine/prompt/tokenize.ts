import { InputError } from '../../errors/errors';
import type { Prompt } from '../../protocol/engine-api';
import type { NativeChat, NativeChatRequest } from '../addon';
import type { LoadedModel } from '../pool/loaded-model';
import { tokenizeChat } from './chat-prompt';
import { tokenizeParts } from './parts';
import { refuseEndlessText } from './text-length';
import type { PromptLimits, TokenizedPrompt } from './tokenized-prompt';

/** Lends the prompt's tokens, which leave room in the context for at least one more. */
export async function withTokenizedPrompt<Result>(
  model: LoadedModel,
  prompt: Prompt,
  limits: PromptLimits,
  use: (prompt: TokenizedPrompt) => Promise<Result>,
): Promise<Result> {
  // A long conversation is rendered several times over, to find how much of it fits.
  const chats: NativeChat[] = [];
  const openChat = (request: NativeChatRequest): NativeChat => {
    const chat = model.openChat(request);
    chats.push(chat);
    return chat;
  };
  try {
    const tokenized =
      prompt.kind === 'chat' ? await tokenizeChat(model, prompt, limits, openChat) : ofParts(model, prompt, limits);
    refuseLength(tokenized.tokens.length, limits);
    return await use(tokenized);
  } finally {
    for (const chat of chats) chat.dispose();
  }
}

function refuseLength(tokens: number, { context }: PromptLimits): void {
  if (tokens === 0) throw new InputError({ code: 'emptyPrompt' });
  if (tokens >= context) {
    throw new InputError({ code: 'promptFillsContext', length: tokens, unit: 'tokens', context });
  }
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
  const tokenized = tokenizeParts(model, prompt);
  return { ...tokenized, settledTokens: tokenized.tokens.length - 1, omittedMessages: 0 };
}
