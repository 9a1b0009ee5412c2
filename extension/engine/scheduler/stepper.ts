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
      // An overflow stays in the cells of an emptied cache, from where it would reach every later prompt.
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

  /** Reads a chunk of text, or a tile of an image. */
  async readOn(prompt: Reading, job: Job, isAwaited: boolean): Promise<void> {
    const context = this.opened;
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
      await read(this.endOfStep(prompt), (tokens) => context.read(tokens, 0));
    }
    const end = this.cached.length;
    const passesInterval = Math.floor(end / checkpointInterval) > Math.floor(start / checkpointInterval);
    if (this.takesCheckpoints && (passesInterval || end === prompt.settledTokens)) {
      await this.runner.step(() => context.addCheckpoint(), isAwaited);
    }
  }

  startSampling(sampling: NativeSampling, chat: NativeChat | undefined): void {
    this.opened.startSampling(sampling, chat);
  }

  /** Whether one step can read the rest of it. */
  canSampleAfter(history: Reading): boolean {
    return this.endOfStep(history) >= history.tokens.length;
  }

  /** Reads the rest of the history, and adds to it what the model writes next. */
  sample(
    history: Reading,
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
      // Reading them waits for the devices, so it belongs to the step's turn.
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
    const twin = new Stepper({ ...this.runner, open, shifts: false, keepsCheckpoints: false });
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
    return this.runner.keepsCheckpoints && this.opened.needsCheckpoints();
  }

  /** A step of text ends after a chunk, before an image, or where a checkpoint is due. */
  private endOfStep(prompt: Reading): number {
    const start = this.cached.length;
    const isCheckpointAhead = start < prompt.settledTokens && this.takesCheckpoints;
    const end = Math.min(start + this.runner.chunk, isCheckpointAhead ? prompt.settledTokens : prompt.tokens.length);
    const tile = prompt.tokens.slice(start, end).findIndex(isTileRow);
    return tile < 0 ? end : start + tile;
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

export const isTileRow = (token: number): boolean => token < 0;
