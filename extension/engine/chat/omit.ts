// Which of a conversation's oldest turns to leave out. The cost follows the context, not the conversation.

import type { NativeChatRequest } from '../addon';
import { maxCharactersPerToken } from '../text-length';

type Message = Pick<NativeChatRequest['messages'][number], 'role' | 'content' | 'images'>;

const sampleCharacters = 2000;

/**
 * How many messages after the system's may be left out, fewest first, without those that plainly leave too much.
 * There is always at least one.
 */
export function possibleOmissions(
  messages: Message[],
  context: number,
  countTokens: (text: string) => number,
): number[] {
  const turns = messages[0]?.role === 'system' ? messages.slice(1) : messages;
  const starts = [0, ...lastingStarts(turns, estimator(turns, countTokens), context / 5).filter((index) => index > 0)];
  let room = maxCharactersPerToken * context - (turns === messages ? 0 : (messages[0]?.content.length ?? 0));
  const tooEarly = turns.findLastIndex(({ content }) => (room -= content.length) < 0);
  return starts.filter((start) => start > tooEarly || start === starts.at(-1));
}

/** The first of the omissions that is enough, or else the last. Mostly the very first is. */
export function firstThatFits<Result>(
  omissions: number[],
  render: (omitted: number) => Result,
  fits: (result: Result) => boolean,
): Result {
  const first = render(omissions[0] ?? 0);
  if (fits(first) || omissions.length === 1) return first;
  let [low, high] = [1, omissions.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (fits(render(omissions[middle] ?? 0))) high = middle;
    else low = middle + 1;
  }
  return render(omissions[low] ?? 0);
}

/**
 * The questions at which a conversation may be made to start. Each new start is a cold read, so they are a `stride` of
 * tokens apart, counted from the beginning, and a later turn finds the same ones. After the last of those, any will do.
 */
function lastingStarts(turns: Message[], sizeOf: (message: Message) => number, stride: number): number[] {
  const lasting: number[] = [];
  let recent: number[] = [];
  let sinceStart = 0;
  turns.forEach((message, index) => {
    if (message.role === 'user' && sinceStart >= stride) {
      lasting.push(index);
      [recent, sinceStart] = [[], 0];
    } else if (message.role === 'user') {
      recent.push(index);
    }
    sinceStart += sizeOf(message);
  });
  return [...lasting, ...recent];
}

/** Goes by the start of the conversation, which later turns do not change. */
function estimator(turns: Message[], countTokens: (text: string) => number): (message: Message) => number {
  const sample = turns[0]?.content.slice(0, sampleCharacters) || ' ';
  const tokensPerCharacter = countTokens(sample) / sample.length;
  return ({ content, images }) => content.length * tokensPerCharacter + images.flat().length;
}
