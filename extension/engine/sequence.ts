import type { Phase } from '../protocol/engine-api';
import { InputError } from '../protocol/errors';
import type { EncodedTile, NativeChat, NativeContext, NativeSampling, NativeSnapshot } from './addon';
import type { DraftPacer } from './draft-pacer';
import type { Job } from './job';
import { findGap, sharedPrefix } from './reuse';
import { Turns } from './turns';

interface Runner {
  open(): Promise<NativeContext>;
  /** Runs a task when the devices are free. One that nobody waits for is never urgent. */
  step<Result>(task: () => Result | Promise<Result>, isAwaited?: boolean): Promise<Result>;
  /** Prompt tokens per step. */
  chunk: number;
  /** The most that one step can take. */
  batch: number;
  /** Whether to close the gap that removed text leaves. What follows keeps a trace of that text, so this is not exact. */
  shifts: boolean;
  /** Whether to keep copies of a recurrent state, so that a later prompt can go back to one. */
  keepsCheckpoints: boolean;
}

/** A prompt to be read. Its negative tokens are the rows of images' tiles. */
export interface Reading {
  tokens: number[];
  /** How many of them the next prompt is likely to start with. Fewer than all, since a repeat reads the last again. */
  settledTokens: number;
  encodeTile?: (token: number) => Promise<EncodedTile>;
}

export interface Writing {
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

/** What it takes to run a step again. */
export interface Step {
  /** No other is shown it, since its values give its tokens away. */
  client: Job['client'];
  phase: Phase;
  /** Its tokens start with those that were in the cache. They are shared and may grow, but those never change. */
  history: Reading;
  start: number;
  tokens: number[];
  /** How many of the last tokens have logits. */
  outputs: number;
  hasFailed?: boolean;
}

/** In tokens. It bounds what is read again after a change in the middle of a long prompt. */
const checkpointInterval = 1024;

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
    prompt: Reading,
    writing: Writing,
    job: Job,
    consume: (continuation: Continuation) => Promise<Result>,
  ): Promise<Result> {
    const run = async (): Promise<Result> => {
      // The prompt's last token is always read again, for its logits.
      const context = await this.keepStartOf(prompt.tokens.slice(0, -1), true);
      context.startSampling(writing.sampling, writing.chat);
      return consume({ reusedTokens: this.cached.length, tokens: this.tokensAfter(context, prompt, writing, job) });
    };
    return this.requests.take(run, { signal: job.signal });
  }

  /** Brings a prompt into the cache, and tells how many of its tokens were there. */
  read(prompt: Reading, job: Job): Promise<number> {
    const run = async (): Promise<number> => {
      const context = await this.keepStartOf(prompt.tokens, false);
      const reusedTokens = this.cached.length;
      while (this.cached.length < prompt.tokens.length) {
        job.signal.throwIfAborted();
        await this.readOn(context, prompt, { ...job, report: () => undefined }, false);
      }
      return reusedTokens;
    };
    return this.requests.take(run, { signal: job.signal });
  }

  snapshot(phase: Phase | undefined, job: Job): Promise<NativeSnapshot | undefined> {
    return this.runner.step(() => {
      const step = this.latest(phase, job);
      return step && this.context?.snapshot(step.phase);
    });
  }

  /** Gives another context the cache as it was before the latest such step, if there is one. */
  async fork(into: NativeContext, phase: Phase | undefined, job: Job): Promise<Step | undefined> {
    const twin = new Sequence({
      ...this.runner,
      open: () => Promise.resolve(into),
      shifts: false,
      keepsCheckpoints: false,
    });
    const copy = async (): Promise<Step | undefined> => {
      const { context } = this;
      const step = this.latest(phase, job);
      if (!context || !step) return undefined;
      if (step.tokens.some(isTileRow))
        throw new InputError('That step read an image, and cannot be run again. Send a message first.');
      await this.runner.step(() => into.copy(context));
      twin.cached = [...this.cached];
      return step;
    };
    const step = await this.requests.take(copy, { signal: job.signal });
    // It may have to read some or all of it again: a recurrent state cannot be cut, and a failed step empties the cache.
    if (step) await twin.read({ ...step.history, tokens: step.history.tokens.slice(0, step.start) }, job);
    return step;
  }

  dispose(): void {
    this.context?.dispose();
  }

  private latest(phase: Phase | undefined, { client }: Job): Step | undefined {
    const step = this.steps[!phase || this.steps.any?.hasFailed ? 'any' : phase];
    return step?.client === client ? step : undefined;
  }

  /** Leaves in the cache as long a start of the prompt as it can. */
  private keepStartOf(prompt: number[], isAwaited: boolean): Promise<NativeContext> {
    return this.runner.step(async () => {
      const context = (this.context ??= await this.runner.open());
      while (this.runner.shifts) {
        const gap = findGap(this.cached, prompt);
        if (!gap || !context.remove(gap.begin, gap.end)) break;
        this.cached = this.cached.toSpliced(gap.begin, gap.end - gap.begin);
      }
      this.cached = this.cached.slice(0, await context.truncate(sharedPrefix(this.cached, prompt)));
      return context;
    }, isAwaited);
  }

  private async *tokensAfter(
    context: NativeContext,
    prompt: Reading,
    writing: Writing,
    job: Job,
  ): AsyncGenerator<number> {
    const { pacer, maxTokens, onLogits } = writing;
    const history = { ...prompt, tokens: [...prompt.tokens] };
    for (let written = 0; !job.signal.aborted;) {
      if (this.endOfStep(context, history) < history.tokens.length) {
        await this.readOn(context, history, job, true);
        continue;
      }
      const phase = written === 0 ? 'prompt' : 'generation';
      const mostDrafted = written === 0 ? 0 : Math.min(pacer.allowance, maxTokens - written - 1);
      const step = this.nextStep(phase, history, history.tokens.length, 1, job);
      const { draft, tokens, logits } = await this.sample(context, step, mostDrafted, Boolean(onLogits));
      pacer.record(draft.length, tokens.length - 1);
      written += tokens.length;
      if (logits) await onLogits?.(logits.subarray(0, (logits.length / (draft.length + 1)) * tokens.length));
      yield* tokens;
    }
  }

  /** Reads the rest of the step's history, and adds to it what the model writes next. */
  private sample(
    context: NativeContext,
    step: Step,
    mostDrafted: number,
    withLogits: boolean,
  ): Promise<{ draft: number[]; tokens: number[]; logits?: Buffer }> {
    const { history, phase } = step;
    return this.run(step, true, async () => {
      const sampled = await context.sample(step.tokens, phase, mostDrafted);
      step.tokens.push(...sampled.draft);
      step.outputs += sampled.draft.length;
      history.tokens.push(...sampled.tokens);
      this.advanceTo(sampled.length, history);
      // Reading them waits for the devices, so it belongs to the step's turn.
      return withLogits ? { ...sampled, logits: context.latestLogits() } : sampled;
    });
  }

  /** Reads a chunk of text, or a tile of an image. */
  private async readOn(context: NativeContext, prompt: Reading, job: Job, isAwaited: boolean): Promise<void> {
    const start = this.cached.length;
    const read = (end: number, decode: (tokens: number[]) => Promise<void>): Promise<void> => {
      const step = this.nextStep('prompt', prompt, end, 0, job);
      return this.run(step, isAwaited, () => decode(step.tokens).then(() => this.advanceTo(end, prompt)));
    };
    const report = (): void => job.report({ kind: 'reading', done: this.cached.length, total: prompt.tokens.length });
    const first = prompt.tokens[start] ?? 0;
    const { encodeTile } = prompt;

    report();
    if (encodeTile && isTileRow(first)) {
      const { embeddings, rows, isCausal } = await this.runner.step(() => encodeTile(first), isAwaited);
      const perStep = isCausal ? this.runner.chunk : this.runner.batch;
      for (let row = 0; row < rows && !job.signal.aborted; row += perStep) {
        const end = Math.min(rows, row + perStep);
        await read(start + end, () => context.readTile(embeddings, row, end));
        report();
      }
      if (this.cached.length < start + rows) return;
    } else {
      await read(this.endOfStep(context, prompt), (tokens) => context.read(tokens, 0));
    }
    const end = this.cached.length;
    const passesInterval = Math.floor(end / checkpointInterval) > Math.floor(start / checkpointInterval);
    if (this.takesCheckpoints(context) && (passesInterval || end === prompt.settledTokens)) {
      await this.runner.step(() => context.addCheckpoint(), isAwaited);
    }
  }

  /** A step of text ends after a chunk, before an image, or where a checkpoint is due. */
  private endOfStep(context: NativeContext, prompt: Reading): number {
    const start = this.cached.length;
    const isCheckpointAhead = start < prompt.settledTokens && this.takesCheckpoints(context);
    const end = Math.min(start + this.runner.chunk, isCheckpointAhead ? prompt.settledTokens : prompt.tokens.length);
    const tile = prompt.tokens.slice(start, end).findIndex(isTileRow);
    return tile < 0 ? end : start + tile;
  }

  private takesCheckpoints(context: NativeContext): boolean {
    return this.runner.keepsCheckpoints && context.needsCheckpoints();
  }

  private nextStep(phase: Phase, history: Reading, end: number, outputs: number, { client }: Job): Step {
    const start = this.cached.length;
    return { client, phase, history, start, tokens: history.tokens.slice(start, end), outputs };
  }

  /** A refused draft may have set the cache back. */
  private advanceTo(length: number, { tokens }: Reading): void {
    this.cached.push(...tokens.slice(this.cached.length, length));
    this.cached.length = length;
  }

  private run<Result>(step: Step, isAwaited: boolean, decode: () => Promise<Result>): Promise<Result> {
    return this.runner.step(async () => {
      this.steps.any = this.steps[step.phase] = step;
      try {
        return await decode();
      } catch (error) {
        // A failed step empties the cache.
        this.cached = [];
        step.hasFailed = true;
        throw error;
      }
    }, isAwaited);
  }
}

const isTileRow = (token: number): boolean => token < 0;
