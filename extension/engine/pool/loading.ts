import { unlessAborted } from '../../base/abort';
import type { FileStamps } from '../../platform/file-stamps';
import type { EngineConfig } from '../../protocol/options/engine-config';
import type { Addon } from '../addon';
import type { Workers } from '../devices/workers';
import { optionsForFurtherContext } from '../placement/further-context';
import { type LoadOptions, optionsToLoad } from '../placement/load-options';
import { findProjectors } from '../prompt/find-projectors';
import type { TaskQueue } from '../scheduler/task-queue';
import { unlessStalled } from '../scheduler/watchdog';
import { LoadedModel, namesOf } from './loaded-model';
import { refuseChangedFiles } from './model-files';
import { Weights } from './weights';

interface Surroundings {
  workers: Workers;
  steps: TaskQueue;
  /** The model that it replaces has been freed, so that the free memory is what it can have. */
  memoryFreed: Promise<unknown>;
  stamps: FileStamps;
  /** The same model with another size of context, whose weights it may share. */
  sibling: Loading | undefined;
  /** Whether completion's own model has its memory already. It settles once that is known. */
  isCompanionLoaded: Promise<boolean>;
}

/** Places a model and loads it, and owns the result. */
export class Loading {
  readonly model: Promise<LoadedModel>;
  private readonly reach: ReturnType<Workers['reach']>;
  private readonly givenUp = new AbortController();
  private weights: Weights | undefined;
  private loaded: LoadedModel | undefined;

  constructor(
    readonly config: EngineConfig,
    private readonly surroundings: Surroundings,
  ) {
    this.reach = surroundings.workers.reach(config.devices);
    this.model = this.load();
  }

  /** From 0 to 1. */
  progress(): number {
    return this.weights?.native.progress() ?? 0;
  }

  /** Stops the load, or frees the model. */
  dispose(): void {
    if (this.givenUp.signal.aborted) return;
    this.givenUp.abort();
    this.loaded?.dispose();
    this.weights?.release();
    // A load that is under way still needs its workers.
    this.model.then(this.reach.release, this.reach.release);
  }

  private async load(): Promise<LoadedModel> {
    const { memoryFreed, steps, stamps } = this.surroundings;
    const addon = await this.reach.addon;
    await memoryFreed;
    // Later loads wait for this one, and a dry run may take seconds.
    const survey: Addon['survey'] = (options, what) => {
      this.givenUp.signal.throwIfAborted();
      return addon.survey(options, what);
    };
    const machine = { ...addon, survey };
    const [weights, options] = (await this.shareWeights(machine)) ?? (await this.loadWeights(machine));
    const projectors = await findProjectors(addon, this.config);
    this.givenUp.signal.throwIfAborted();
    refuseChangedFiles(stamps);
    return (this.loaded = new LoadedModel(addon, weights, options, projectors, steps, stamps));
  }

  private async shareWeights(machine: Addon): Promise<[Weights, LoadOptions] | undefined> {
    const { signal } = this.givenUp;
    const loading = this.surroundings.sibling?.model.catch(() => undefined);
    // Or this would keep the sibling alive.
    this.surroundings.sibling = undefined;
    const sibling = loading && (await unlessAborted(loading, signal));
    const options = sibling && (await optionsForFurtherContext(this.config, sibling, machine));
    signal.throwIfAborted();
    return options && sibling.weights.hold() ? [(this.weights = sibling.weights), options] : undefined;
  }

  private async loadWeights(machine: Addon): Promise<[Weights, LoadOptions]> {
    const isCompanionLoaded = await this.surroundings.isCompanionLoaded;
    const options = await optionsToLoad(this.config, machine, { isCompanionLoaded });
    this.givenUp.signal.throwIfAborted();
    const { native } = (this.weights = new Weights(new machine.Model()));
    await unlessStalled(native.load(options), namesOf(options), () => native.progress());
    return [this.weights, options];
  }
}
