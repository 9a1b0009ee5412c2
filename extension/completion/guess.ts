import type { Generation, Progress } from '../protocol/engine-api';
import { anchorAt, typedSince, type Anchor } from './anchor';
import type { Cursor } from './document';
import { applyFilters, type Filtered } from './filters';
import { isBlank, placeOf, type Place } from './place';
import type { PartsPrompt } from './prompt';
import type { Setup } from './prompter';

export interface Order {
  prompt: PartsPrompt;
  maxTokens: number;
  /** From the first text on. Past it, a guess of several lines ends with the last that is whole. */
  timeBudgetMs?: number;
  /** For a sample instead of the likeliest text. */
  seed?: number;
  signal?: AbortSignal;
  onFirstText?: () => void;
  onEnd?: (generation: Generation) => void;
}

const sampleTemperature = 0.9;

/** One continuation that the model writes, or has written, from a cursor. It serves for as long as the typing agrees. */
export class Guess {
  /** Set as soon as no more of the model's text can change it, which may be before the engine has stopped. */
  result: Filtered | undefined;
  /** False if the token limit cut its only line short. */
  endsLine = true;
  private readonly anchor: Anchor;
  private readonly place: Place;
  private written = '';

  /** `lead` is text that the user is expected to type first. */
  constructor(
    cursor: Cursor,
    readonly lead = '',
  ) {
    this.anchor = anchorAt(cursor);
    this.place = placeOf(cursor, lead);
  }

  /** What the user has not typed of it yet. Undefined if the cursor is elsewhere, or the typing went another way. */
  restAt(cursor: Cursor): string | undefined {
    const text = this.lead + (this.result?.text ?? this.written);
    const agrees = (typed: string): boolean => typed.startsWith(this.lead) && text.startsWith(typed);
    const typed = typedSince(this.anchor, cursor, text.length, agrees);
    return typed === undefined ? undefined : text.slice(typed.length);
  }

  /** The cursor is where it was made, and nothing has been typed. */
  startsAt(cursor: Cursor): boolean {
    return typedSince(this.anchor, cursor, this.lead.length) !== undefined;
  }

  /** Resolves with the result, and rejects if it is cancelled before. */
  write({ engine, config, model }: Setup, order: Order): Promise<Filtered> {
    const { prompt, maxTokens, timeBudgetMs, seed, signal } = order;
    if (prompt.parts.every((part) => 'text' in part && isBlank(part.text))) {
      return Promise.resolve(
        (this.result = { text: '', reason: 'There is no text before the cursor for this model to continue.' }),
      );
    }
    const enough = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    let isLate = false;

    return new Promise<Filtered>((resolve, reject) => {
      const review = (ending?: 'finished' | 'cut'): void => {
        const hasLine = !isBlank(this.written.slice(0, this.written.lastIndexOf('\n') + 1));
        const state = ending ?? (isLate && hasLine ? 'cut' : 'writing');
        this.result ??= applyFilters(this.written, { ...this.place, state, markers: Object.values(model.markers) });
        if (!this.result) return;
        enough.abort();
        resolve(this.result);
      };
      const runOutOfTime = (): void => {
        isLate = true;
        review();
      };
      const onProgress = (progress: Progress): void => {
        if (progress.kind !== 'text') return;
        if (this.written === '') order.onFirstText?.();
        if (timeBudgetMs !== undefined) timer ??= setTimeout(runOutOfTime, timeBudgetMs);
        this.written += progress.text.replaceAll('\r', '');
        review();
      };
      const stop = this.place.isMultiline ? [] : ['\n'];
      const temperature = seed === undefined ? 0 : sampleTemperature;
      engine
        .call(
          'generate',
          { config, role: 'completion', prompt, maxTokens, temperature, seed, stop },
          { signal: AbortSignal.any([signal ?? [], enough.signal].flat()), onProgress },
        )
        .then((generation) => {
          order.onEnd?.(generation);
          if (generation.finish === 'cancelled') throw new DOMException('It was cancelled.', 'AbortError');
          this.written = generation.text.replaceAll('\r', '');
          this.endsLine = generation.finish === 'stop' || this.written.trimStart().includes('\n');
          review(generation.finish === 'stop' ? 'finished' : 'cut');
        })
        .catch(reject)
        .finally(() => clearTimeout(timer));
    });
  }
}
