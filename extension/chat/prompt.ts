import type { ChatMessage } from '../protocol/engine-api';
import { fenced, oneLine } from './quoting';
import type { Attachment, Turn } from './turn';

interface PromptOptions {
  /** Without one, the model's template gives its own. */
  systemPrompt?: string;
  /** If not, images are only named, so that a conversation can go on with another model. */
  canSee: boolean;
}

/** What the model reads in order to answer the last of `turns`. */
export function messagesOf(turns: readonly Turn[], { systemPrompt = '', canSee }: PromptOptions): ChatMessage[] {
  const system: ChatMessage[] = systemPrompt.trim() === '' ? [] : [{ role: 'system', content: systemPrompt }];
  const exchanges = turns.flatMap((turn, index): ChatMessage[] => {
    if (index === turns.length - 1) return [questionOf(turn, canSee)];
    return isAnswered(turn) ? [questionOf(turn, canSee), replyOf(turn)] : [];
  });
  return [...system, ...exchanges];
}

/** How many of `turns` lie before the first that the model read, if it left out this many messages. */
export function countOmittedTurns(turns: readonly Turn[], omittedMessages: number): number {
  const answered = turns.flatMap((turn, index) => (isAnswered(turn) ? [index] : []));
  return (answered[Math.ceil(omittedMessages / 2) - 1] ?? -1) + 1;
}

/** Many chat templates insist that the roles alternate, so an unanswered question is left out. */
export const isAnswered = ({ reply }: Turn): boolean => reply !== '';

function questionOf({ question, attachments }: Turn, canSee: boolean): ChatMessage {
  const images: ChatMessage['images'] = [];
  const passages: string[] = [];
  for (const attachment of attachments) {
    if (attachment.kind === 'image' && attachment.data !== null && canSee) images.push({ data: attachment.data });
    else passages.push(passageOf(attachment));
  }
  return { role: 'user', content: [...passages, question].join('\n\n'), ...(images.length > 0 && { images }) };
}

function replyOf({ reply, reasoning }: Turn): ChatMessage {
  return { role: 'assistant', content: reply, ...(reasoning !== '' && { reasoning }) };
}

const headings = { selection: 'Code from ', file: 'File ', problems: '', image: 'Image ' };

function passageOf(attachment: Attachment): string {
  const heading = headings[attachment.kind] + oneLine(attachment.name);
  if (attachment.kind === 'image' || attachment.text === null) return `${heading} is not available.`;
  return `${heading}:\n${fenced(attachment.text, attachment.language)}`;
}
