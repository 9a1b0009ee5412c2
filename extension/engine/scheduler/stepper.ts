import type { Phase } from '../../protocol/engine-api';
import type { EncodedTile, NativeChat, NativeContext, NativeSampling, NativeSnapshot } from '../addon';
import type { Job } from '../rpc/job';
import { findGap, sharedPrefix } from './reuse';

export interface Runner {
  open(): Promise<NativeContext>;
  /** Runs a task when the devices are free. One that nobody waits for is never urgent. */
  step<Result>(task: () => Result | Promise<Result>, isAwaited?: boolean): Promise<Result>;
  /** Prompt tokens per step. */
  chunk: number;
  /** The most that one step can take. */
  batch: number;
  /** Whether to shift the cache over removed text. This is inexact, since later tokens have attended to that text. */
  shifts: boolean;
  /** Tokens between copies of a state that cannot be cut, for a later prompt to go back to. Undefined for none. */
  checkpointInterval: number | undefined;
}

/** Negative tokens are the rows of images' tiles. */
export interface PromptTokens {
  tokens: number[];
  /** How many of them the next prompt is likely to start with. Fewer than all, since a repeat processes the last again. */
  settledTokens: number;
  encodeTile?: (token: number) => Promise<EncodedTile>;
}

/** What it takes to run a step again. */
export interface Step {
  /** Only this client may inspect the step, since its values reveal its tokens. */
  client: Job['client'];
  phase: Phase;
  /** Append-only. Its first `start` tokens were in the cache. */
  history: PromptTokens;
  start: number;
  tokens: number[];
  /** How many of the last tokens have logits. */
  outputs: number;
  hasFailed?: boolean;
}

/** A context, the tokens in its cache, and the steps that add to them. Only `snapshot` may overlap another call. */
export class Stepper {
  private context: NativeContext | undefined;
  private cached: number[] = [];
  private steps: Partial<Record<Phase | 'any', Step>> = {};

  constructor(private readonly runner: Runner) {}

  get cachedTokens(): number {
    return this.cached.length;
  }

  /** Leaves in the cache as long a start of the prompt as it can. It comes before any step. */
  keepStartOf(prompt: number[], isAwaited: boolean): Promise<void> {
    return this.runner.step(async () => {
      // NaNs survive clearing the KV cache and would reach every later prompt, so make the context anew.
      if (this.steps.any?.hasFailed) this.dispose();
      const context = (this.context ??= await this.runner.open());
      while (this.runner.shifts) {
        const gap = findGap(this.cached, prompt);
        if (!gap || !context.remove(gap.begin, gap.end)) break;
        this.cached = this.cached.toSpliced(gap.begin, gap.end - gap.begin);
      }
      this.cached = this.cached.slice(0, await context.truncate(sharedPrefix(this.cached, prompt)));
    }, isAwaited);
  }

  /** Processes a chunk of text, or a tile of an image. */
  async prefillStep(prompt: PromptTokens, job: Job, isAwaited: boolean): Promise<void> {
    const context = this.opened;
    const start = this.cached.length;
    const runStep = (end: number, process: (tokens: number[]) => Promise<void>): Promise<void> => {
      const step = this.nextStep('prefill', prompt, end, 0, job);
      return this.run(step, isAwaited, () => process(step.tokens).then(() => this.advanceTo(end, prompt)));
    };
    const report = (): void => job.report({ kind: 'prefill', done: this.cached.length, total: prompt.tokens.length });
    const first = prompt.tokens[start] ?? 0;
    const { encodeTile } = prompt;

    report();
    if (encodeTile && isTileRow(first)) {
      const { embeddings, rows, isCausal } = await this.runner.step(() => encodeTile(first), isAwaited);
      const perStep = isCausal ? this.runner.chunk : this.runner.batch;
      for (let row = 0; row < rows && !job.signal.aborted; row += perStep) {
        const end = Math.min(rows, row + perStep);
        await runStep(start + end, () => context.processTile(embeddings, row, end));
        report();
      }
      if (this.cached.length < start + rows) return;
    } else {
      await runStep(this.endOfStep(prompt), (tokens) => context.process(tokens, 0));
    }
    const end = this.cached.length;
    const { checkpointInterval = Infinity } = this.runner;
    const passesInterval = Math.floor(end / checkpointInterval) > Math.floor(start / checkpointInterval);
    if (this.takesCheckpoints && (passesInterval || end === prompt.settledTokens)) {
      await this.runner.step(() => context.addCheckpoint(), isAwaited);
    }
  }

  startSampling(sampling: NativeSampling, chat: NativeChat | undefined): void {
    this.opened.startSampling(sampling, chat);
  }

  /** Whether one step can process the rest of it. */
  canSampleAfter(history: PromptTokens): boolean {
    return this.endOfStep(history) >= history.tokens.length;
  }

  /** Processes the rest of the history, and appends the tokens that are sampled. */
  sample(
    history: PromptTokens,
    { phase, mostDrafted, withLogits }: { phase: Phase; mostDrafted: number; withLogits: boolean },
    job: Job,
  ): Promise<{ draft: number[]; tokens: number[]; logits?: Buffer }> {
    const context = this.opened;
    const step = this.nextStep(phase, history, history.tokens.length, 1, job);
    return this.run(step, true, async () => {
      const sampled = await context.sample(step.tokens, phase, mostDrafted);
      step.tokens.push(...sampled.draft);
      step.outputs += sampled.draft.length;
      history.tokens.push(...sampled.tokens);
      this.advanceTo(sampled.length, history);
      // Fetching the logits waits for the devices, so it belongs to the step.
      return withLogits ? { ...sampled, logits: context.latestLogits() } : sampled;
    });
  }

  latest(phase: Phase | undefined, { client }: Job): Step | undefined {
    const step = this.steps[!phase || this.steps.any?.hasFailed ? 'any' : phase];
    return step?.client === client ? step : undefined;
  }

  snapshot(phase: Phase | undefined, job: Job): Promise<NativeSnapshot | undefined> {
    return this.runner.step(() => {
      const step = this.latest(phase, job);
      return step && this.opened.snapshot(step.phase);
    });
  }

  /** The result runs in that context, which stays the caller's to dispose of. */
  async copyInto(context: NativeContext): Promise<Stepper> {
    const open = (): Promise<NativeContext> => Promise.resolve(context);
    const twin = new Stepper({ ...this.runner, open, shifts: false, checkpointInterval: undefined });
    if (this.cached.length > 0) await this.runner.step(() => context.copy(this.opened));
    twin.cached = [...this.cached];
    return twin;
  }

  dispose(): void {
    this.context?.dispose();
    this.context = undefined;
    this.steps = {};
  }

  private get opened(): NativeContext {
    if (!this.context) throw new Error('The context is not open.');
    return this.context;
  }

  private get takesCheckpoints(): boolean {
    return this.runner.checkpointInterval !== undefined && this.opened.needsCheckpoints();
  }

  /** A step of text ends after a chunk, before an image, or where a checkpoint is due. */
  private endOfStep(prompt: PromptTokens): number {
    const start = this.cached.length;
    const isCheckpointAhead = start < prompt.settledTokens && this.takesCheckpoints;
    const end = Math.min(start + this.runner.chunk, isCheckpointAhead ? prompt.settledTokens : prompt.tokens.length);
    const tile = prompt.tokens.slice(start, end).findIndex(isTileRow);
    return tile < 0 ? end : start + tile;
  }

  private nextStep(phase: Phase, history: PromptTokens, end: number, outputs: number, { client }: Job): Step {
    const start = this.cached.length;
    return { client, phase, history, start, tokens: history.tokens.slice(start, end), outputs };
  }

  /** A refused draft may have set the cache back. */
  private advanceTo(length: number, { tokens }: PromptTokens): void {
    this.cached.push(...tokens.slice(this.cached.length, length));
    this.cached.length = length;
  }

  private run<Result>(step: Step, isAwaited: boolean, process: () => Promise<Result>): Promise<Result> {
    return this.runner.step(async () => {
      this.steps.any = this.steps[step.phase] = step;
      try {
        return await process();
      } catch (error) {
        // A failed step empties the cache.
        this.cached = [];
        step.hasFailed = true;
        throw error;
      }
    }, isAwaited);
  }
}

export const isTileRow = (token: number): boolean => token < 0;
