import { formatBytes } from './bytes';
import type { Prompt } from './engine-api';
import { InputError } from './errors';
import { formatInteger } from './text';

/** About two million tokens. */
export const maxPromptCharacters = 8_000_000;

/** Of all the images in a conversation together. */
export const maxPromptImageBytes = 256 * 2 ** 20;

/** Of one client, running or waiting. */
export const maxOpenRequests = 256;

/** Called before a prompt is sent, since reading a huge one would hold up every window. */
export function refuseLargePrompt(prompt: Prompt): void {
  const characters = sizeOf(textsOf(prompt));
  if (characters > maxPromptCharacters) {
    throw new InputError(
      `The prompt has ${formatInteger(characters)} characters, and the limit is ` +
        `${formatInteger(maxPromptCharacters)}. Shorten it, or start a new chat.`,
    );
  }
  const images = prompt.kind === 'chat' ? prompt.messages.flatMap(({ images = [] }) => images) : [];
  const bytes = (sizeOf(images.map(({ data }) => data)) * 3) / 4;
  if (bytes > maxPromptImageBytes) {
    throw new InputError(
      `The conversation has ${formatBytes(bytes)} of images, and the limit is ${formatBytes(maxPromptImageBytes)}. ` +
        'Attach fewer, or start a new chat.',
    );
  }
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
