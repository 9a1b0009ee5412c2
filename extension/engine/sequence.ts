import type { Phase } from '../protocol/engine-api';
import type { NativeContext, NativeSnapshot } from './addon';
import type { Job } from './job';
import { findGap, sharedPrefix } from './reuse';
import { Turns } from './turns';

interface Runner {
  open(): Promise<NativeContext>;
  /** Runs a task when the devices are free. One that nobody waits for is never urgent. */
  step<Result>(task: () => Result | Promise<Result>, isAwaited?: boolean): Promise<Result>;
  /** Prompt tokens per step. */
  chunk: number;
  /** Whether to close the gap that removed text leaves. What follows keeps a trace of that text, so this is not exact. */
  shifts: boolean;
}

export interface Continuation {
  /** How many of the prompt's tokens were still in the cache. */
  reusedTokens: number;
  /** The tokens that follow the prompt, until the job is cancelled. */
  tokens: AsyncGenerator<number>;
}

/** The latest step of some phase, for a context that was cut back to before it. */
export interface Fork extends Pick<Step, 'tokens' | 'hasLogits'> {
  /** What that context must read first: a recurrent state cannot be cut, and a failed step empties the cache. */
  unread: number[];
}

/** What it takes to run a step again. */
interface Step {
  phase: Phase;
  /** Starts with the tokens that were in the cache. It is shared and may grow, but those never change. */
  history: number[];
  start: number;
  tokens: number[];
  hasLogits: boolean;
  hasFailed?: boolean;
}

/** A context and the tokens in its cache. Each prompt reuses the prefix that it shares with the one before. */
export class Sequence {
  private context: NativeContext | undefined;
  private cached: number[] = [];
  private readonly requests = new Turns();
  private readonly steps: Partial<Record<Phase | 'any', Step>> = {};

  constructor(private readonly runner: Runner) {}

  get chunk(): number {
    return this.runner.chunk;
  }

  /** Gives `consume` the sequence to itself, after any earlier request. */
  continue<Result>(
    prompt: number[],
    sampling: Parameters<NativeContext['startSampling']>[0],
    job: Job,
    consume: (continuation: Continuation) => Promise<Result>,
  ): Promise<Result> {
    const run = async (): Promise<Result> => {
      // The prompt's last token is always read again, for its logits.
      const context = await this.keepStartOf(prompt.slice(0, -1));
      context.startSampling(sampling);
      return consume({ reusedTokens: this.cached.length, tokens: this.tokensAfter(context, prompt, job) });
    };
    return this.requests.take(run, { signal: job.signal });
  }

  /** Brings a prompt into the cache, and tells how many of its tokens were there. */
  read(prompt: number[], job: Job): Promise<number> {
    const run = async (): Promise<number> => {
      const context = await this.keepStartOf(prompt);
      const reusedTokens = this.cached.length;
      while (this.cached.length < prompt.length) {
        job.signal.throwIfAborted();
        await this.readChunk(context, prompt, false);
      }
      return reusedTokens;
    };
    return this.requests.take(run, { signal: job.signal });
  }

  snapshot(phase: Phase | undefined): Promise<NativeSnapshot | undefined> {
    return this.runner.step(() => {
      const step = this.latest(phase);
      return step && this.context?.snapshot(step.phase);
    });
  }

  /** Copies the cache into another context, after any request in progress. Undefined if there is no such step. */
  fork(into: NativeContext, phase: Phase | undefined, job: Job): Promise<Fork | undefined> {
    const copy = async (): Promise<Fork | undefined> => {
      const { context } = this;
      const step = this.latest(phase);
      if (!context || !step) return undefined;
      await this.runner.step(() => into.copy(context));
      const before = step.history.slice(0, step.start);
      const unread = before.slice(into.truncate(sharedPrefix(before, this.cached)));
      return { unread, tokens: step.tokens, hasLogits: step.hasLogits };
    };
    return this.requests.take(copy, { signal: job.signal });
  }

  dispose(): void {
    this.context?.dispose();
  }

  private latest(phase: Phase | undefined): Step | undefined {
    return this.steps[!phase || this.steps.any?.hasFailed ? 'any' : phase];
  }

  /** Leaves in the cache as long a start of the prompt as it can. */
  private async keepStartOf(prompt: number[]): Promise<NativeContext> {
    const context = (this.context ??= await this.runner.step(() => this.runner.open()));
    while (this.runner.shifts) {
      const gap = findGap(this.cached, prompt);
      if (!gap || !context.remove(gap.begin, gap.end)) break;
      this.cached = this.cached.toSpliced(gap.begin, gap.end - gap.begin);
    }
    this.cached = this.cached.slice(0, context.truncate(sharedPrefix(this.cached, prompt)));
    return context;
  }

  private readChunk(context: NativeContext, prompt: number[], isAwaited: boolean): Promise<void> {
    const tokens = prompt.slice(this.cached.length, this.cached.length + this.runner.chunk);
    return this.append({ phase: 'prompt', tokens, hasLogits: false }, () => context.read(tokens, false), isAwaited);
  }

  private async *tokensAfter(context: NativeContext, prompt: number[], job: Job): AsyncGenerator<number> {
    const { chunk } = this.runner;
    while (prompt.length - this.cached.length > chunk && !job.signal.aborted) {
      job.report({ kind: 'reading', done: this.cached.length, total: prompt.length });
      await this.readChunk(context, prompt, true);
    }
    let phase: Phase = 'prompt';
    for (let tokens = prompt.slice(this.cached.length); !job.signal.aborted; phase = 'generation') {
      const token = await this.append({ phase, tokens, hasLogits: true }, () => context.sample(tokens, phase));
      yield token;
      tokens = [token];
    }
  }

  private append<Result>(
    input: Omit<Step, 'history' | 'start'>,
    decode: () => Promise<Result>,
    isAwaited = true,
  ): Promise<Result> {
    return this.runner.step(async () => {
      const step: Step = { ...input, history: this.cached, start: this.cached.length };
      this.steps.any = this.steps[step.phase] = step;
      try {
        const result = await decode();
        this.cached.push(...step.tokens);
        return result;
      } catch (error) {
        // A failed step empties the cache.
        this.cached = [];
        step.hasFailed = true;
        throw error;
      }
    }, isAwaited);
  }
}
