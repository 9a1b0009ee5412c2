import type { NativeContext, NativeSnapshot } from './addon';
import type { Job } from './job';
import { Turns } from './turns';

interface Runner {
  open(): Promise<NativeContext>;
  /** Runs a task when the devices are free. */
  step<Result>(task: () => Result | Promise<Result>): Promise<Result>;
  /** Prompt tokens per step. */
  chunk: number;
}

export interface Continuation {
  /** How many of the prompt's tokens were still in the cache. */
  reusedTokens: number;
  /** The tokens that follow the prompt, until the job is cancelled. */
  tokens: AsyncGenerator<number>;
}

/** A context and the tokens in its cache. Each prompt reuses the prefix that it shares with the one before. */
export class Sequence {
  private context: NativeContext | undefined;
  private cached: number[] = [];
  private readonly requests = new Turns();

  constructor(private readonly runner: Runner) {}

  /** Gives `consume` the sequence to itself, after any earlier request. */
  continue<Result>(
    prompt: number[],
    sampling: Parameters<NativeContext['startSampling']>[0],
    job: Job,
    consume: (continuation: Continuation) => Promise<Result>,
  ): Promise<Result> {
    const run = async (): Promise<Result> => {
      const context = (this.context ??= await this.runner.step(() => this.runner.open()));
      // The prompt's last token is always read again, for its logits.
      const shared = Math.min(sharedPrefix(this.cached, prompt), prompt.length - 1);
      this.cached.length = context.truncate(shared);
      context.startSampling(sampling);
      return consume({ reusedTokens: this.cached.length, tokens: this.tokensAfter(context, prompt, job) });
    };
    return this.requests.take(run, { signal: job.signal });
  }

  snapshot(): Promise<NativeSnapshot | undefined> {
    return this.runner.step(() => this.context?.snapshot());
  }

  dispose(): void {
    this.context?.dispose();
  }

  private async *tokensAfter(context: NativeContext, prompt: number[], job: Job): AsyncGenerator<number> {
    const { chunk } = this.runner;
    while (prompt.length - this.cached.length > chunk && !job.signal.aborted) {
      job.report({ kind: 'reading', done: this.cached.length, total: prompt.length });
      await this.append(prompt.slice(this.cached.length, this.cached.length + chunk), (tokens) =>
        context.read(tokens, false),
      );
    }
    for (let unread = prompt.slice(this.cached.length); !job.signal.aborted;) {
      const token = await this.append(unread, (tokens) => context.sample(tokens));
      yield token;
      unread = [token];
    }
  }

  private async append<Result>(tokens: number[], decode: (tokens: number[]) => Promise<Result>): Promise<Result> {
    try {
      const result = await this.runner.step(() => decode(tokens));
      this.cached.push(...tokens);
      return result;
    } catch (error) {
      // A failed step empties the cache.
      this.cached = [];
      throw error;
    }
  }
}

function sharedPrefix(a: number[], b: number[]): number {
  const firstDifference = a.findIndex((token, index) => token !== b[index]);
  return firstDifference < 0 ? a.length : firstDifference;
}
