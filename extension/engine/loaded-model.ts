import type { ModelInfo, Role } from '../protocol/engine-api';
import type { EngineConfig } from '../protocol/engine-config';
import type { Addon, ModelFacts, NativeContext, NativeModel, NativeOptions } from './addon';
import { optionsThatFit } from './memory-budget';
import { withModeChosen } from './modes/automatic';
import { Sequence } from './sequence';
import { modelName } from './snapshots';
import type { Turns } from './turns';

interface Loading {
  model: Promise<LoadedModel>;
  progress(): number;
  /** Stops the load, or frees the model. */
  dispose(): void;
}

/** A cancelled or urgent request waits for the step in progress, and on a CPU a full batch takes seconds. */
const cpuPromptChunk = 64;

/** A completion's prompt and its text. A cache as large as the chat's would mostly stay empty. */
const completionContext = 4096;

/** A model on its devices, with a sequence for each role. */
export class LoadedModel {
  readonly facts: ModelFacts;
  readonly info: ModelInfo;
  readonly steps: Pick<Turns, 'take'>;
  private readonly sequences = new Map<Role, Sequence>();

  static load(addon: Addon, config: EngineConfig, steps: Turns): Loading {
    const native = new addon.Model();
    let loaded: LoadedModel | undefined;
    const load = async (): Promise<LoadedModel> => {
      const options = await optionsThatFit(await withModeChosen(config, addon), addon, 'load');
      await native.load(options);
      return (loaded = new LoadedModel(addon, native, options, steps));
    };
    return {
      model: load(),
      progress: () => native.progress(),
      dispose() {
        loaded?.sequences.forEach((sequence) => sequence.dispose());
        native.dispose();
      },
    };
  }

  private constructor(
    private readonly addon: Addon,
    readonly native: NativeModel,
    readonly options: NativeOptions,
    turns: Turns,
  ) {
    this.steps = turns.needing(processorsOf(options));
    this.facts = native.describe();
    const markers = Object.entries(this.facts.tokens).filter(([name]) => name !== 'start');
    this.info = {
      name: modelName(options.path),
      mode: options.mode,
      devices: options.devices.map(({ name }) => name),
      cudaPaths: this.facts.cudaPaths,
      context: this.facts.context,
      vocabulary: this.facts.vocabulary,
      sampling: { temperature: 0.8, topK: 40, topP: 0.95, minP: 0.05, repeatPenalty: 1 },
      vision: 'This build cannot read images.',
      canCallTools: false,
      drafter: { kind: 'off' },
      markers: Object.fromEntries(markers.map(([name, token]) => [name, native.piece(token, true).toString()])),
    };
  }

  infoFor(role: Role): ModelInfo {
    return { ...this.info, context: this.contextSize(role) };
  }

  contextSize(role: Role): number {
    // Without flash attention, the plan's layout of the V cache holds for one size only.
    const isResizable = role === 'completion' && this.options.flashAttention !== false;
    return Math.min(this.facts.context, isResizable ? completionContext : Infinity);
  }

  sequence(role: Role): Sequence {
    const usesCpu = this.options.devices.some(({ backendName }) => backendName === 'CPU');
    const sequence =
      this.sequences.get(role) ??
      new Sequence({
        open: () => this.openContext(1, role),
        step: (task, isAwaited = true) => this.steps.take(task, { isUrgent: isAwaited && role === 'completion' }),
        chunk: Math.min(this.facts.batch, usesCpu ? cpuPromptChunk : Infinity),
        shifts: role === 'completion',
      });
    this.sequences.set(role, sequence);
    return sequence;
  }

  async openContext(outputs: number, role: Role = 'chat'): Promise<NativeContext> {
    const context = new this.addon.Context();
    await context.open(this.native, outputs, this.contextSize(role));
    return context;
  }
}

/** The devices that a step keeps busy. */
function processorsOf({ devices, gpuLayers, expertsOnHost, kvOnHost }: NativeOptions): string[] {
  const usesHost = gpuLayers !== undefined || expertsOnHost || kvOnHost;
  return [...devices.map(({ backendName }) => backendName), ...(usesHost ? ['CPU'] : [])];
}
