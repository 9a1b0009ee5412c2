import type { Engine } from '../client/engine-client';
import type { CallOptions } from '../client/engine-connection';
import type { ChatMessage, Generation, Params, Progress } from '../protocol/engine-api';

/** The turns of one chat. A turn is kept however it ends, with as much of its reply as arrived. */
export class Conversation {
  private readonly history: Turn[] = [];

  constructor(private readonly engine: Engine) {}

  get turns(): readonly Readonly<Turn>[] {
    return this.history;
  }

  /** Adds a turn at once, and fills in its reply as the model writes. */
  async send(text: string, { signal, onProgress, ...request }: SendOptions): Promise<Generation> {
    this.assertIdle();
    const messages: ChatMessage[] = [...this.history.flatMap(messagesOf), { role: 'user', content: text }];
    const turn: Turn = { question: text, reply: '' };
    this.history.push(turn);

    const record = (progress: Progress): void => {
      if (progress.kind === 'text') turn.reply += progress.text;
      onProgress?.(progress);
    };
    try {
      const generation = await this.engine.call(
        'generate',
        { ...request, role: 'chat', prompt: { kind: 'chat', messages } },
        { signal, onProgress: record },
      );
      turn.reply = generation.text;
      turn.ending = { kind: 'generated', generation };
      return generation;
    } catch (error) {
      turn.ending = signal?.aborted ? { kind: 'cancelled' } : { kind: 'failed', error };
      throw error;
    }
  }

  /** Removes the latest turn, so that its question can be asked afresh. */
  takeBack(): Turn | undefined {
    this.assertIdle();
    return this.history.pop();
  }

  private assertIdle(): void {
    if (this.history.some((turn) => !turn.ending)) throw new Error('The previous reply is still being written.');
  }
}

export interface Turn {
  question: string;
  reply: string;
  /** Absent while the reply is being written. */
  ending?: { kind: 'generated'; generation: Generation } | { kind: 'cancelled' } | { kind: 'failed'; error: unknown };
}

export type SendOptions = Pick<Params<'generate'>, 'config' | 'maxTokens' | 'temperature' | 'seed'> & CallOptions;

/** Many chat templates insist that the roles alternate, so an unanswered question is left out. */
function messagesOf({ question, reply }: Turn): ChatMessage[] {
  if (reply === '') return [];
  return [
    { role: 'user', content: question },
    { role: 'assistant', content: reply },
  ];
}
