import { isDeepStrictEqual } from 'node:util';
import type { Engine } from '../client/engine-client';
import type { CallOptions } from '../client/engine-connection';
import type { ChatMessage, Generation, Params, Progress } from '../protocol/engine-api';
import { EngineStoppedError, messageOf } from '../protocol/errors';
import { countOmittedTurns, messagesOf } from './prompt';
import type { Attachment, Ending, Turn } from './turn';
import { withholding } from './withhold';

export interface SendOptions extends Omit<Params<'generate'>, 'role' | 'prompt'>, CallOptions {
  attachments?: Attachment[];
  /** Images that have no name. */
  images?: ChatMessage['images'];
  /** Of this turn's attachments and the earlier ones, those that the model must not read. */
  withheld?: Attachment[];
  systemPrompt?: string;
  author?: Turn['author'];
  /** The index of the turn whose place it takes. That turn and all after it are dropped, but no reply for an empty one. */
  replaces?: number;
}

/**
 * The turns of one chat. A turn is kept however it ends, with as much of its reply as arrived.
 * It grows in place, and is replaced by another object when it ends, so that a view can tell what is new to it.
 */
export class Conversation {
  private readonly history: Turn[];
  /** The answered turn that the latest one asks again. */
  private regenerated: Turn | undefined;

  constructor(
    private readonly engine: Engine,
    turns: readonly Turn[] = [],
  ) {
    this.history = [...turns];
  }

  get turns(): readonly Readonly<Turn>[] {
    return this.history;
  }

  /** The same, but a reply that is being regenerated stays until the new one has begun. */
  get lastingTurns(): readonly Readonly<Turn>[] {
    return this.regenerated && !this.history.at(-1)?.reply ? this.history.with(-1, this.regenerated) : this.history;
  }

  /** Adds a turn at once, and fills in its reply as the model writes. */
  async send(question: string, options: SendOptions): Promise<Generation> {
    const { attachments = [], images = [], withheld = [], systemPrompt, author, replaces, ...call } = options;
    const { signal, onProgress, ...request } = call;
    if (this.history.some((turn) => !turn.ending)) throw new Error('The previous reply is still being written.');

    const unnamed = images.map(({ data }): Attachment => ({ kind: 'image', name: 'Image', data }));
    const turn: Turn = { question, attachments: [...attachments, ...unnamed], reasoning: '', reply: '', author };
    const [replaced] = this.history.splice(replaces ?? Infinity, Infinity, turn);
    this.regenerated = replaced?.reply && asksTheSame(replaced, turn) ? replaced : undefined;
    const end = (changes: Partial<Turn>): void => {
      const ended = { ...turn, ...changes };
      this.history.splice(-1, 1, ended.reply ? ended : (this.regenerated ?? ended));
    };
    const record = (progress: Progress): void => {
      if (progress.kind === 'text') turn.reply += progress.text;
      if (progress.kind === 'reasoning') turn.reasoning += progress.text;
      if (progress.kind === 'reasoning' && progress.replacesText) turn.reply = '';
      onProgress?.(progress);
    };

    try {
      const readable = withholding(this.history, withheld);
      const messages = messagesOf(readable, { systemPrompt, canSee: author?.canSee ?? true });
      const generation = await this.engine.call(
        'generate',
        { ...request, role: 'chat', prompt: { kind: 'chat', messages } },
        { signal, onProgress: record },
      );
      end({ reply: generation.text, reasoning: generation.reasoning, ending: endingOf(generation, this.history) });
      return generation;
    } catch (error) {
      end({ ending: signal?.aborted ? { kind: 'cancelled' } : { kind: 'failed', message: describeFailure(error) } });
      throw error;
    }
  }
}

const asksTheSame = (one: Turn, other: Turn): boolean =>
  one.question === other.question && isDeepStrictEqual(one.attachments, other.attachments);

export function describeFailure(error: unknown): string {
  return error instanceof EngineStoppedError ? `${error.message} The next request restarts it.` : messageOf(error);
}

function endingOf(generation: Generation, turns: readonly Turn[]): Ending {
  const { finish, promptTokens, reusedTokens, generatedTokens, draftedTokens, acceptedTokens } = generation;
  return {
    kind: 'generated',
    finish,
    promptTokens,
    reusedTokens,
    generatedTokens,
    draftedTokens,
    acceptedTokens,
    tokensPerSecond: generation.generatedTokensPerSecond,
    omittedTurns: countOmittedTurns(turns, generation.omittedMessages),
  };
}
