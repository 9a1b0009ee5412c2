import { type ErrorData } from '../../errors/catalogue';
import { dataOf, isInputError, messageOf, ModelError } from '../../errors/errors';
import { nameOfModel } from '../../models/identity/model-name';
import type { FileStamps } from '../../platform/file-stamps';
import type { ModelInfo, Role } from '../../protocol/engine-api';
import type { Drafter } from '../../protocol/placement';
import type {
  Addon,
  ContextShape,
  ModelFacts,
  NativeChat,
  NativeChatRequest,
  NativeContext,
  NativeModel,
  NativeOptions,
} from '../addon';
import { isOfOneSize } from '../placement/completion-context';
import { refuseTwinBeyondCards } from '../placement/further-context';
import { type LoadOptions } from '../placement/load-options';
import { devicesOf } from '../placement/placement';
import { type FillIn, fillInOf } from '../prompt/fill-in';
import { Vision } from '../prompt/vision';
import { defaultSampling, samplingOf } from '../scheduler/sampling';
import { Sequence } from '../scheduler/sequence';
import type { TaskQueue } from '../scheduler/task-queue';
import { unlessStalled } from '../scheduler/watchdog';
import { refuseChangedFiles } from './model-files';
import { warningsFor } from './warnings';
import { type Weights } from './weights';

/** A cancelled or urgent request waits for the step in progress, and on a CPU a full batch takes seconds. */
const cpuPromptChunk = 64;

/** In tokens. It bounds the prefill after a change in the middle of a long prompt. A large window takes longer to copy. */
const leastCheckpointInterval = 1024;

/** A model on its devices, with a sequence for each role. */
export class LoadedModel {
  readonly native: NativeModel;
  readonly facts: ModelFacts;
  readonly fillIn: FillIn;
  /** Gives a task of any length the model's devices. */
  readonly queue: Pick<TaskQueue, 'run'>;
  /** The same for a single step, which the watchdog times. */
  readonly steps: Pick<TaskQueue, 'run'>;
  readonly vision: Vision;
  private readonly info: Omit<ModelInfo, 'context' | 'vision' | 'drafter' | 'warnings'>;
  private drafter: Drafter;
  private readonly sequences = new Map<Role, Sequence>();
  private readonly opened = new Set<Role>();
  private holders = 1;

  constructor(
    /** With the devices of the model's workers. */
    readonly addon: Addon,
    readonly weights: Weights,
    readonly options: LoadOptions,
    projectors: string[] | ErrorData,
    queue: TaskQueue,
    private readonly stamps: FileStamps,
  ) {
    const native = (this.native = weights.native);
    this.queue = queue.needing(processorsOf(options));
    this.steps = { run: (task, order) => this.queue.run(() => this.watch(task), order) };
    const facts = native.describe();
    // The weights may have been loaded for another size of context.
    const context = options.context ?? facts.context;
    this.facts = { ...facts, context, batch: Math.min(facts.batch, context) };
    this.vision = new Vision(addon, native, projectors, this.steps);
    this.drafter = options.report.drafter.kind === 'off' ? options.report.drafter : this.facts.drafter;
    const name = nameOfModel(options.path, options.lora);
    this.fillIn = fillInOf(native, this.facts, name);
    const markers = Object.entries(this.fillIn.tokens);
    this.info = {
      name,
      mode: options.report.mode,
      devices: namesOf(options),
      fitsWith: options.report.fitsWith,
      placement: options.report,
      allReduce: options.allReduceChoice,
      vocabulary: this.facts.vocabulary,
      sampling: samplingOf(native),
      canCallTools: this.facts.canCallTools,
      markers: Object.fromEntries(markers.map(([marker, token]) => [marker, native.piece(token, true).toString()])),
      isSuffixFirst: this.fillIn.isSuffixFirst,
    };
  }

  /** A step on weights that have changed would give other text, or end the process. */
  async watch<Result>(step: () => Result | Promise<Result>): Promise<Result> {
    refuseChangedFiles(this.stamps);
    const result = await unlessStalled(step(), this.info.devices);
    refuseChangedFiles(this.stamps);
    return result;
  }

  infoFor(role: Role): ModelInfo {
    const context = this.contextSize(role);
    const warnings = warningsFor(this, this.info.name, role, context);
    const info = { ...this.info, context, warnings, vision: this.vision.status, drafter: this.drafter };
    // A model's recommendations are for chat: a penalty on repeats would keep code from using a name twice.
    return role === 'chat' ? info : { ...info, sampling: defaultSampling, drafter: { kind: 'off' } };
  }

  contextSize(role: Role): number {
    return Math.min(this.facts.context, role === 'completion' ? this.options.completion.context : Infinity);
  }

  sequence(role: Role): Sequence {
    const usesCpu = devicesOf(this.options).some(({ backend }) => backend === 'CPU');
    const { batch } = this.shapeFor(role);
    const sequence =
      this.sequences.get(role) ??
      new Sequence({
        open: () => this.openOwnContext(role).then((context) => (this.opened.add(role), context)),
        step: (task, isAwaited = true) => this.steps.run(task, { isUrgent: isAwaited && role === 'completion' }),
        chunk: Math.min(batch, usesCpu ? cpuPromptChunk : Infinity),
        batch,
        shifts: role === 'completion',
        checkpointInterval: role === 'chat' ? Math.max(leastCheckpointInterval, 8 * this.facts.window) : undefined,
      });
    this.sequences.set(role, sequence);
    return sequence;
  }

  /** Whether the role's context has taken its memory. */
  hasOpened(role: Role): boolean {
    return this.opened.has(role);
  }

  /** For a further owner, which must dispose of it too. */
  hold(): this {
    this.holders++;
    return this;
  }

  /** Its last owner frees all but the weights. */
  dispose(): void {
    if (--this.holders > 0) return;
    this.sequences.forEach((sequence) => sequence.dispose());
    this.vision.dispose();
  }

  openChat(request: NativeChatRequest): NativeChat {
    return new this.addon.Chat(this.native, request);
  }

  /** Like the role's own context, but only as large as so many tokens need, since that one may fill the devices. */
  async openTwinOf(role: Role, tokens: number): Promise<NativeContext> {
    const shape = this.shapeFor(role);
    const size = isOfOneSize(this.options.completion) ? shape.size : Math.min(shape.size, tokens + shape.batch);
    await refuseTwinBeyondCards({ ...this.options, context: size, batch: shape.batch }, this.addon);
    return this.openContext({ ...shape, size });
  }

  /** What is left out is as for chat, but without the drafter. */
  async openContext(shape: Partial<ContextShape> = {}): Promise<NativeContext> {
    const context = new this.addon.Context();
    await context.open(this.native, { ...this.shapeFor('chat'), drafts: false, ...shape }).catch((error: unknown) => {
      throw isInputError(error) ? new ModelError(dataOf(error)) : error;
    });
    return context;
  }

  private shapeFor(role: Role): ContextShape {
    const { prefillStep, keepsAllTokens = false } = this.options.completion;
    const { batch } = this.facts;
    const common = { outputs: 1, size: this.contextSize(role) };
    return role === 'chat'
      ? { ...common, batch, keepsAllTokens: false, cachesExperts: true, drafts: this.drafter.kind !== 'off' }
      : { ...common, batch: Math.min(batch, prefillStep), keepsAllTokens, cachesExperts: false, drafts: false };
  }

  /** Does without the drafter from now on, if there turns out to be no room for it. */
  private async openOwnContext(role: Role): Promise<NativeContext> {
    const shape = this.shapeFor(role);
    try {
      return await this.openContext(shape);
    } catch (error) {
      if (!isInputError(error) || !shape.drafts) throw error;
      const context = await this.openContext();
      this.drafter = { kind: 'off', reason: messageOf(error) };
      return context;
    }
  }
}

export const namesOf = (options: NativeOptions): string[] => devicesOf(options).map(({ name }) => name);

/** The devices that a step keeps busy. */
function processorsOf(options: NativeOptions): string[] {
  const usesHost = options.gpuLayers !== undefined || options.hostExperts !== undefined || options.kvOnHost;
  return [...devicesOf(options).map(({ ggmlName }) => ggmlName), ...(usesHost ? ['CPU'] : [])];
}
