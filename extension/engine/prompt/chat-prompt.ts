import { InputError } from '../../errors/errors';
import type { ChatMessage, Prompt, ToolCall } from '../../protocol/engine-api';
import type { NativeChat, NativeChatRequest } from '../addon';
import type { LoadedModel } from '../pool/loaded-model';
import { renderWhatFits } from './omit';
import { refuseEndlessText } from './text-length';
import type { PromptLimits, TokenizedPrompt } from './tokenized-prompt';

/** A conversation in the model's template, with a quarter of the context left for the reply if it may be that long. */
export async function tokenizeChat(
  model: LoadedModel,
  { messages, tools = [], toolChoice }: Extract<Prompt, { kind: 'chat' }>,
  { context, maxTokens, separateReasoning = false, signal }: PromptLimits,
  openChat: (request: NativeChatRequest) => NativeChat,
): Promise<TokenizedPrompt> {
  if (tools.length > 0 && !model.facts.canCallTools) {
    throw new InputError({ code: 'noTools' });
  }
  const images = model.vision.forPrompt(signal);
  const withCalls = messages.map((message) => ({ ...message, toolCalls: (message.toolCalls ?? []).map(normalized) }));
  const request = {
    tools: tools.map((tool) => ({ ...tool, parameters: JSON.stringify(tool.parameters) })),
    requiresTool: tools.length > 0 && toolChoice === 'required',
    separatesReasoning: separateReasoning,
  };

  const limit = context - Math.min(maxTokens, Math.ceil(context / 4));
  const render = async (omittedMessages: number): Promise<TokenizedPrompt> => {
    const kept = withCalls.toSpliced(messages[0]?.role === 'system' ? 1 : 0, omittedMessages);
    refuseEndlessText(
      kept.map(({ content }) => content),
      context,
    );
    await images.layOut(kept.flatMap(filesOf));
    const laidOut = kept.map((message) => ({ ...message, images: filesOf(message).map(images.tokensOf) }));
    const native = openChat({ ...request, messages: laidOut });
    const { tokens, openingTokens, stops, markupTokens } = native.describe();
    return {
      tokens,
      settledTokens: tokens.length - Math.max(1, openingTokens),
      encodeTile: images.encodeTile,
      omittedMessages,
      chat: { native, stops, markupTokens, needsParsing: separateReasoning || tools.length > 0 },
    };
  };
  const countTokens = (text: string): number => model.native.tokenize(text).length;
  return renderWhatFits(messages, { context, limit, countTokens, render });
}

const filesOf = ({ images = [] }: ChatMessage): string[] => images.map(({ data }) => data);

/** The template may undo JSON's escapes, behind which a control token's spelling could hide. */
function normalized(call: ToolCall): ToolCall {
  try {
    const parsed: unknown = JSON.parse(call.arguments || '{}');
    const isEscaped = /\\[u/]/.test(call.arguments) || call.arguments === '';
    // Otherwise it stays as the model wrote it, which is what the cache holds.
    return isEscaped ? { ...call, arguments: JSON.stringify(parsed) } : call;
  } catch {
    throw new InputError({ code: 'badToolArguments', tool: call.name });
  }
}
