import { type ErrorData } from '../../errors/catalogue';
import { dataOf, isInputError, messageOf, ModelError } from '../../errors/errors';
import { nameOfModel } from '../../models/identity/model-name';
import type { FileStamps } from '../../platform/file-stamps';
import type { Drafter, ModelInfo, Role } from '../../protocol/engine-api';
import type {
  Addon,
  ModelFacts,
  NativeChat,
  NativeChatRequest,
  NativeContext,
  NativeModel,
  NativeOptions,
} from '../addon';
import { completionContextLimit } from '../placement/completion-context';
import { describeConcessions } from '../placement/fit/fit';
import { type LoadOptions } from '../placement/load-options';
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
  private readonly completionContext: number;
  private drafter: Drafter;
  private readonly sequences = new Map<Role, Sequence>();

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
    this.completionContext = Math.min(this.facts.context, completionContextLimit(options, native));
    this.vision = new Vision(addon, native, projectors, this.steps);
    this.drafter = options.whyNoDrafter ? { kind: 'off', reason: options.whyNoDrafter } : this.facts.drafter;
    const name = nameOfModel(options.path, options.lora);
    this.fillIn = fillInOf(native, this.facts, name);
    const markers = Object.entries(this.fillIn.tokens);
    this.info = {
      name,
      mode: options.mode,
      devices: namesOf(options),
      fitsWith: describeConcessions(options),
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
    return role === 'completion' ? this.completionContext : this.facts.context;
  }

  sequence(role: Role): Sequence {
    const usesCpu = this.options.devices.some(({ backend }) => backend === 'CPU');
    const sequence =
      this.sequences.get(role) ??
      new Sequence({
        open: () => this.openOwnContext(role),
        step: (task, isAwaited = true) => this.steps.run(task, { isUrgent: isAwaited && role === 'completion' }),
        chunk: Math.min(this.facts.batch, usesCpu ? cpuPromptChunk : Infinity),
        batch: this.facts.batch,
        shifts: role === 'completion',
        keepsCheckpoints: role === 'chat',
      });
    this.sequences.set(role, sequence);
    return sequence;
  }

  /** Frees all but the weights. */
  dispose(): void {
    this.sequences.forEach((sequence) => sequence.dispose());
    this.vision.dispose();
  }

  openChat(request: NativeChatRequest): NativeChat {
    return new this.addon.Chat(this.native, request);
  }

  /** Chat's comes with the drafter. */
  openContextFor(role: Role): Promise<NativeContext> {
    return this.openContext(1, role, role === 'chat' && this.drafter.kind !== 'off');
  }

  /** Does without the drafter from now on, if there turns out to be no room for it. */
  private async openOwnContext(role: Role): Promise<NativeContext> {
    try {
      return await this.openContextFor(role);
    } catch (error) {
      if (!isInputError(error) || role !== 'chat' || this.drafter.kind === 'off') throw error;
      const context = await this.openContext(1, role);
      this.drafter = { kind: 'off', reason: messageOf(error) };
      return context;
    }
  }

  async openContext(outputs: number, role: Role = 'chat', drafts = false): Promise<NativeContext> {
    const context = new this.addon.Context();
    await context.open(this.native, { outputs, size: this.contextSize(role), drafts }).catch((error: unknown) => {
      throw isInputError(error) ? new ModelError(dataOf(error)) : error;
    });
    return context;
  }
}

export const namesOf = ({ devices }: NativeOptions): string[] => devices.map(({ name }) => name);

/** The devices that a step keeps busy. */
function processorsOf({ devices, gpuLayers, expertsOnHost, kvOnHost }: NativeOptions): string[] {
  const usesHost = gpuLayers !== undefined || expertsOnHost || kvOnHost;
  return [...devices.map(({ ggmlName }) => ggmlName), ...(usesHost ? ['CPU'] : [])];
}
