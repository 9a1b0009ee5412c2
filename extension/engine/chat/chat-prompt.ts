import type { ChatMessage, Prompt, ToolCall } from '../../protocol/engine-api';
import { InputError } from '../../protocol/errors';
import type { NativeChatRequest } from '../addon';
import type { LoadedModel } from '../loaded-model';
import type { PromptLimits, TokenizedPrompt } from '../prompt';

type NativeMessage = NativeChatRequest['messages'][number];

/** A conversation in the model's template, with a quarter of the context left for the reply if it may be that long. */
export async function tokenizeChat(
  model: LoadedModel,
  { messages, tools = [], toolChoice }: Extract<Prompt, { kind: 'chat' }>,
  { context, maxTokens, separateReasoning = false, signal }: PromptLimits,
): Promise<TokenizedPrompt> {
  if (tools.length > 0 && !model.facts.canCallTools) {
    throw new InputError(
      "This model's chat template has no tools. Ask without them, or choose a model that calls tools.",
    );
  }
  const images = await model.vision.layOut(messages.flatMap(filesOf), signal);
  const nativeMessages = messages.map((message) => ({
    ...message,
    images: filesOf(message).map(images.tokensOf),
    toolCalls: (message.toolCalls ?? []).map(normalized),
  }));
  const request = {
    tools: tools.map((tool) => ({ ...tool, parameters: JSON.stringify(tool.parameters) })),
    requiresTool: tools.length > 0 && toolChoice === 'required',
    separatesReasoning: separateReasoning,
  };

  const limit = context - Math.min(maxTokens, Math.ceil(context / 4));
  const sizeOf = ({ content, images }: NativeMessage): number =>
    model.native.tokenize(content).length + images.flat().length;
  return fit(
    nativeMessages,
    limit,
    () => lastingCuts(nativeMessages, sizeOf, context / 5),
    (kept) => {
      const native = model.openChat({ ...request, messages: kept });
      const { tokens, openingTokens, stops, markupTokens } = native.describe();
      return {
        tokens,
        settledTokens: tokens.length - Math.max(1, openingTokens),
        encodeTile: images.encodeTile,
        omittedMessages: messages.length - kept.length,
        chat: { native, stops, markupTokens, needsParsing: separateReasoning || tools.length > 0 },
      };
    },
  );
}

/** Leaves out the oldest turns, up to the first cut that is enough. Never the system message. */
function fit(
  messages: NativeMessage[],
  limit: number,
  listCuts: () => number[],
  tokenize: (kept: NativeMessage[]) => TokenizedPrompt,
): TokenizedPrompt {
  const kept = messages[0]?.role === 'system' ? 1 : 0;
  const without = (omitted: number): TokenizedPrompt => tokenize(messages.toSpliced(kept, omitted));
  const whole = without(0);
  if (whole.tokens.length <= limit) return whole;

  const cuts = listCuts()
    .filter((index) => index > kept)
    .map((index) => index - kept);
  let [low, high] = [0, cuts.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (without(cuts[middle] ?? 0).tokens.length <= limit) high = middle;
    else low = middle + 1;
  }
  return without(cuts[low] ?? 0);
}

/**
 * The questions at which a conversation may be made to start. Each new start is a cold read, so they are a `stride` of
 * tokens apart, counted from the beginning, and a later turn finds the same ones. After the last of those, any will do.
 */
function lastingCuts(messages: NativeMessage[], sizeOf: (message: NativeMessage) => number, stride: number): number[] {
  const lasting: number[] = [];
  let recent: number[] = [];
  let sinceCut = 0;
  messages.forEach((message, index) => {
    if (message.role === 'user' && sinceCut >= stride) {
      lasting.push(index);
      [recent, sinceCut] = [[], 0];
    } else if (message.role === 'user') {
      recent.push(index);
    }
    sinceCut += sizeOf(message);
  });
  return [...lasting, ...recent];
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
    throw new InputError(`The arguments of an earlier call of ${call.name} are not JSON. Send them as a JSON object.`);
  }
}
