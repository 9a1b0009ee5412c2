import { type ErrorData } from '../../errors/catalogue';
import { dataOf, isInputError, messageOf, ModelError } from '../../errors/errors';
import { nameOfModel } from '../../models/identity/model-name';
import type { FileStamps } from '../../platform/file-stamps';
import type { Drafter, ModelInfo, Role } from '../../protocol/engine-api';
import type { EngineConfig } from '../../protocol/options/engine-config';
import type {
  Addon,
  ModelFacts,
  NativeChat,
  NativeChatRequest,
  NativeContext,
  NativeModel,
  NativeOptions,
} from '../addon';
import type { Workers } from '../devices/workers';
import { completionContextLimit } from '../placement/completion-context';
import { type LoadOptions, optionsToLoad } from '../placement/load-options';
import { type FillIn, fillInOf } from '../prompt/fill-in';
import { findProjectors } from '../prompt/find-projectors';
import { Vision } from '../prompt/vision';
import { defaultSampling, samplingOf } from '../scheduler/sampling';
import { Sequence } from '../scheduler/sequence';
import type { Turns } from '../scheduler/task-queue';
import { unlessStalled } from '../scheduler/watchdog';
import { refuseChangedFiles } from './model-files';
import { warningsFor } from './warnings';

interface Surroundings {
  workers: Workers;
  steps: Turns;
  /** The model that it replaces has been freed, so that the free memory is what it can have. */
  roomMade: Promise<unknown>;
  stamps: FileStamps;
}

interface Loading {
  model: Promise<LoadedModel>;
  progress(): number;
  /** Stops the load, or frees the model. */
  dispose(): void;
}

/** A cancelled or urgent request waits for the step in progress, and on a CPU a full batch takes seconds. */
const cpuPromptChunk = 64;

/** A model on its devices, with a sequence for each role. */
export class LoadedModel {
  readonly facts: ModelFacts;
  readonly fillIn: FillIn;
  /** Turns on the model's devices, of any length. */
  readonly turns: Pick<Turns, 'take'>;
  /** The same for one step each, which is watched. */
  readonly steps: Pick<Turns, 'take'>;
  readonly vision: Vision;
  private readonly info: Omit<ModelInfo, 'context' | 'vision' | 'drafter' | 'warnings'>;
  private readonly completionContext: number;
  private drafter: Drafter;
  private readonly sequences = new Map<Role, Sequence>();

  static load(config: EngineConfig, { workers, steps, roomMade, stamps }: Surroundings): Loading {
    const native = new workers.addon.Model();
    const reach = workers.reach(config.devices);
    const givenUp = new AbortController();
    let loaded: LoadedModel | undefined;
    const model = reach.addon.then(async (addon) => {
      await roomMade;
      givenUp.signal.throwIfAborted();
      // Later loads wait for this one, and a dry run may take seconds.
      const plan: Addon['plan'] = (options, batch) => {
        givenUp.signal.throwIfAborted();
        return addon.plan(options, batch);
      };
      const options = await optionsToLoad(config, { ...addon, plan });
      const projectors = await findProjectors(addon, config);
      await unlessStalled(native.load(options), namesOf(options), () => native.progress());
      refuseChangedFiles(stamps);
      return (loaded = new LoadedModel(addon, native, options, projectors, steps, stamps));
    });
    return {
      model,
      progress: () => native.progress(),
      dispose() {
        givenUp.abort();
        loaded?.sequences.forEach((sequence) => sequence.dispose());
        loaded?.vision.dispose();
        native.dispose();
        // A load that is under way still needs its workers.
        model.then(reach.release, reach.release);
      },
    };
  }

  private constructor(
    /** With the devices of the model's workers. */
    readonly addon: Addon,
    readonly native: NativeModel,
    readonly options: LoadOptions,
    projectors: string[] | ErrorData,
    turns: Turns,
    private readonly stamps: FileStamps,
  ) {
    this.turns = turns.needing(processorsOf(options));
    this.steps = { take: (task, turn) => this.turns.take(() => this.watch(task), turn) };
    this.facts = native.describe();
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
      fitsWith: options.fitsWith,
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
        step: (task, isAwaited = true) => this.steps.take(task, { isUrgent: isAwaited && role === 'completion' }),
        chunk: Math.min(this.facts.batch, usesCpu ? cpuPromptChunk : Infinity),
        batch: this.facts.batch,
        shifts: role === 'completion',
        keepsCheckpoints: role === 'chat',
      });
    this.sequences.set(role, sequence);
    return sequence;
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

const namesOf = ({ devices }: NativeOptions): string[] => devices.map(({ name }) => name);

/** The devices that a step keeps busy. */
function processorsOf({ devices, gpuLayers, expertsOnHost, kvOnHost }: NativeOptions): string[] {
  const usesHost = gpuLayers !== undefined || expertsOnHost || kvOnHost;
  return [...devices.map(({ backendName }) => backendName), ...(usesHost ? ['CPU'] : [])];
}
