import { createInterface } from 'node:readline';
import type { Command } from 'commander';
import { Conversation, type SendOptions } from '../chat/conversation';
import type { Engine } from '../client/engine-client';
import { InputError, messageOf } from '../protocol/errors';
import { configFrom, withEngineFlags, type EngineFlags } from './engine-flags';
import { readImageFile } from './image-file';
import { loadModel } from './load-model';
import { integerFrom, nonNegativeNumber } from './numbers';
import { print, printJson } from './output';
import { note, showEngineProgress } from './progress';
import { starterOnOffer } from './starter';

interface Flags extends EngineFlags {
  maxTokens?: number;
  temperature?: number;
  seed?: number;
  image?: string[];
  json?: boolean;
}

type Ask = (question: string, signal?: AbortSignal) => Promise<void>;

export function addChat(program: Command, engine: Engine): void {
  const command = program
    .command('chat')
    .description('answer a prompt, or hold a conversation if none is given')
    .argument('[prompt]')
    .option('--max-tokens <n>', 'the longest reply', integerFrom(1))
    .option('--temperature <t>', '0 always picks the likeliest token', nonNegativeNumber)
    .option('--seed <s>', 'makes sampling repeatable', integerFrom(0, 2 ** 32 - 2))
    .option(
      '--draft <ngram|mtp|off|path>',
      'what guesses tokens ahead; a path is a drafter (default: ngram where it pays)',
    )
    .option('--image <file>', 'an image for the first prompt; may be repeated', (file: string, files?: string[]) => [
      ...(files ?? []),
      file,
    ])
    .option('--projector <path>', "the model's vision projector (default: the one beside it)")
    .option('--json', 'print each reply as a line of JSON, with its token counts');

  withEngineFlags(command).action(async (prompt: string | undefined, flags: Flags) => {
    if (prompt?.trim() === '')
      throw new InputError('The prompt is empty. Give some text, or no prompt for a conversation.');
    const images = await Promise.all((flags.image ?? []).map(readImageFile));
    const config = await configFrom(flags, starterOnOffer, images.length > 0 ? ['images'] : []);
    const conversation = new Conversation(engine);
    const { maxTokens, temperature, seed, json = false } = flags;
    const ask: Ask = (question, signal) =>
      answer(conversation, question, { config, maxTokens, temperature, seed, images: images.splice(0), signal }, json);

    const model = await loadModel(engine, { config, role: 'chat' });
    if (images.length > 0 && model.vision !== true) throw new InputError(model.vision);
    if (config.draft && model.drafter.reason) note(`Drafting is off. ${model.drafter.reason}`);
    if (prompt !== undefined) return ask(prompt);

    if (process.stdin.isTTY) note(`${model.name} on ${model.devices.join(', ')}. Ctrl+C stops a reply; Ctrl+D leaves.`);
    await converse(ask);
  });
}

async function answer(
  conversation: Conversation,
  question: string,
  options: SendOptions,
  json: boolean,
): Promise<void> {
  const generation = await conversation
    .send(question, {
      ...options,
      onProgress: (progress) =>
        progress.kind === 'text' && !json ? print(progress.text) : showEngineProgress(progress),
    })
    .finally(() => {
      if (!json && conversation.turns.at(-1)?.reply) print('\n');
    });
  if (json) printJson(generation);
  if (generation.omittedMessages > 0)
    note(`The oldest ${generation.omittedMessages} messages no longer fit in the context.`);
  if (generation.finish === 'context') note('The reply was cut off because the context is full. Raise --context.');
}

/** A turn per line of standard input. On a terminal, a failed turn does not end the conversation. */
async function converse(ask: Ask): Promise<void> {
  const isInteractive = process.stdin.isTTY;
  const lines = createInterface({ input: process.stdin, output: isInteractive ? process.stderr : undefined });
  let reply: AbortController | undefined;
  let isOpen = true;
  lines.on('SIGINT', () => (reply ? reply.abort() : lines.close()));
  lines.on('close', () => (isOpen = false));
  const prompt = (): void => (isOpen ? lines.prompt() : undefined);

  prompt();
  for await (const line of lines) {
    if (line.trim() !== '') {
      const { signal } = (reply = new AbortController());
      await ask(line, signal).catch((error: unknown) => {
        if (!isInteractive) throw error;
        if (!signal.aborted) note(messageOf(error));
      });
      reply = undefined;
    }
    prompt();
  }
}
