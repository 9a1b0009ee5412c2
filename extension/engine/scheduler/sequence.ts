import { InputError } from '../../errors/errors';
import type { Phase } from '../../protocol/engine-api';
import type { NativeChat, NativeContext, NativeSampling, NativeSnapshot } from '../addon';
import type { Job } from '../rpc/job';
import type { DraftPacer } from './draft-pacer';
import { isTileRow, type PromptTokens, type Runner, type Step, Stepper } from './stepper';
import { TaskQueue } from './task-queue';

export interface Decoding {
  sampling: NativeSampling;
  chat: NativeChat | undefined;
  /** Nothing is drafted beyond it. */
  maxTokens: number;
  pacer: DraftPacer;
  /** Gets a float32 row for each token. */
  onLogits?: (rows: Buffer) => Promise<void>;
}

export interface Continuation {
  /** How many of the prompt's tokens were still in the cache. */
  reusedTokens: number;
  /** The tokens that follow the prompt, until the job is cancelled. */
  tokens: AsyncGenerator<number>;
}

/** One role's requests, one at a time. Each prompt reuses the prefix that it shares with the one before. */
export class Sequence {
  readonly chunk: number;
  private readonly stepper: Stepper;
  private readonly requests = new TaskQueue();

  constructor(runner: Runner) {
    this.chunk = runner.chunk;
    this.stepper = new Stepper(runner);
  }

  /** Gives `consume` the sequence to itself, after any earlier request. */
  continue<Result>(
    prompt: PromptTokens,
    decoding: Decoding,
    job: Job,
    consume: (continuation: Continuation) => Promise<Result>,
  ): Promise<Result> {
    const { stepper } = this;
    const run = async (): Promise<Result> => {
      // The prompt's last token is always processed again, for its logits.
      await stepper.keepStartOf(prompt.tokens.slice(0, -1), true);
      stepper.startSampling(decoding.sampling, decoding.chat);
      return consume({ reusedTokens: stepper.cachedTokens, tokens: tokensAfter(stepper, prompt, decoding, job) });
    };
    return this.requests.run(run, { signal: job.signal });
  }

  /** Brings a prompt into the cache, and tells how many of its tokens were there. */
  prefill(prompt: PromptTokens, job: Job): Promise<number> {
    return this.requests.run(() => prefillQuietly(this.stepper, prompt, job), { signal: job.signal });
  }

  snapshot(phase: Phase | undefined, job: Job): Promise<NativeSnapshot | undefined> {
    return this.stepper.snapshot(phase, job);
  }

  /** Gives another context the cache as it was before the latest such step, if there is one. `open` gets its size. */
  async fork(
    open: (tokens: number) => Promise<NativeContext>,
    phase: Phase | undefined,
    job: Job,
  ): Promise<Step | undefined> {
    const copy = async (): Promise<{ step: Step; twin: Stepper } | undefined> => {
      const step = this.stepper.latest(phase, job);
      if (step?.tokens.some(isTileRow)) {
        throw new InputError({ code: 'stepReadImage' });
      }
      if (!step) return undefined;
      const into = await open(Math.max(this.stepper.cachedTokens, step.start + step.tokens.length));
      return { step, twin: await this.stepper.copyInto(into) };
    };
    const copied = await this.requests.run(copy, { signal: job.signal });
    if (!copied) return undefined;
    const { step, twin } = copied;
    // The prefill may have to be repeated: a recurrent state cannot be cut, and a failed step empties the cache.
    await prefillQuietly(twin, { ...step.history, tokens: step.history.tokens.slice(0, step.start) }, job);
    return step;
  }

  dispose(): void {
    this.stepper.dispose();
  }
}

async function prefillQuietly(stepper: Stepper, prompt: PromptTokens, job: Job): Promise<number> {
  await stepper.keepStartOf(prompt.tokens, false);
  const reusedTokens = stepper.cachedTokens;
  while (stepper.cachedTokens < prompt.tokens.length) {
    job.signal.throwIfAborted();
    await stepper.prefillStep(prompt, { ...job, report: () => undefined }, false);
  }
  return reusedTokens;
}

async function* tokensAfter(
  stepper: Stepper,
  prompt: PromptTokens,
  decoding: Decoding,
  job: Job,
): AsyncGenerator<number> {
  const { pacer, maxTokens, onLogits } = decoding;
  const history = { ...prompt, tokens: [...prompt.tokens] };
  const withLogits = onLogits !== undefined;
  for (let generated = 0; !job.signal.aborted;) {
    if (!stepper.canSampleAfter(history)) {
      await stepper.prefillStep(history, job, true);
      continue;
    }
    const phase = generated === 0 ? 'prefill' : 'decode';
    const mostDrafted = generated === 0 ? 0 : Math.min(pacer.allowance, maxTokens - generated - 1);
    const { draft, tokens, logits } = await stepper.sample(history, { phase, mostDrafted, withLogits }, job);
    pacer.record(draft.length, tokens.length - 1);
    generated += tokens.length;
    if (logits) await onLogits?.(logits.subarray(0, (logits.length / (draft.length + 1)) * tokens.length));
    yield* tokens;
  }
}
