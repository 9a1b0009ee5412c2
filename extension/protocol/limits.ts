import { formatBytes } from '../base/bytes';
import { formatInteger } from '../base/text';
import { InputError } from '../errors/errors';
import type { Prompt } from './engine-api';

/** About two million tokens. */
export const maxPromptCharacters = 8_000_000;

/** Of all the images in a conversation together. */
const maxPromptImageBytes = 256 * 2 ** 20;

/** Of one client, running or waiting. */
export const maxOpenRequests = 256;

/** Called before a prompt is sent, since reading a huge one would hold up every window. */
export function refuseLargePrompt(prompt: Prompt): void {
  const text = excessOfText(sizeOf(textsOf(prompt)));
  if (text) throw new InputError(`The prompt has ${text}. Shorten it, or start a new chat.`);
  const images = prompt.kind === 'chat' ? prompt.messages.flatMap(({ images = [] }) => images) : [];
  const pictures = excessOfImages((sizeOf(images.map(({ data }) => data)) * 3) / 4);
  if (pictures) throw new InputError(`The conversation has ${pictures}. Attach fewer, or start a new chat.`);
}

/** These two complete "It has …", if that is more than a prompt may have. */
export function excessOfText(characters: number): string | undefined {
  if (characters <= maxPromptCharacters) return undefined;
  return `${formatInteger(characters)} characters, and the limit is ${formatInteger(maxPromptCharacters)}`;
}

export function excessOfImages(bytes: number): string | undefined {
  if (bytes <= maxPromptImageBytes) return undefined;
  return `${formatBytes(bytes)} of images, and the limit is ${formatBytes(maxPromptImageBytes)}`;
}

function textsOf(prompt: Prompt): string[] {
  if (prompt.kind === 'parts') return prompt.parts.map((part) => ('text' in part ? part.text : ''));
  const texts = prompt.messages.flatMap(({ content, reasoning = '', toolCalls = [] }) => [
    content,
    reasoning,
    ...toolCalls.map((call) => call.arguments),
  ]);
  return [...texts, JSON.stringify(prompt.tools ?? [])];
}

const sizeOf = (texts: string[]): number => texts.reduce((sum, text) => sum + text.length, 0);
