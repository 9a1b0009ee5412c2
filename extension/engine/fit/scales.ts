import { usedBytes } from '../../protocol/snapshot';
import type { Addon, NativeOptions, NativeSnapshot } from '../addon';

/** Options, and what a dry run says of them. */
export interface Trial {
  options: NativeOptions;
  /** Its devices have the memory of all the contexts. */
  step: NativeSnapshot;
  /** What the fullest device lacks, as a part of its room beside computing. Infinite if the step cannot run. */
  excess: number;
}

/** Weighs a model, with some number of contexts, against what each device may hold. */
export class Scales {
  /** A dry run of a large model takes seconds. */
  private readonly trials = new WeakMap<NativeOptions, Trial>();

  constructor(
    private readonly machine: Pick<Addon, 'plan'>,
    readonly limits: number[],
    private readonly contexts = 1,
  ) {}

  async weigh(options: NativeOptions): Promise<Trial> {
    const trial = this.trials.get(options) ?? this.judge(options, await this.machine.plan(options, 1));
    this.trials.set(options, trial);
    return trial;
  }

  private judge(options: NativeOptions, step: NativeSnapshot): Trial {
    const devices = step.devices.map((device) => ({
      ...device,
      cacheBytes: this.contexts * device.cacheBytes,
      computeBytes: this.contexts * device.computeBytes,
    }));
    const lacks = devices.map((device, index) => {
      const limit = this.limits[index] ?? Infinity;
      return Math.max(0, usedBytes(device) - limit) / Math.max(1, limit - device.computeBytes);
    });
    const excess = step.failure ? Infinity : Math.max(...lacks);
    return { options, step: { ...step, devices }, excess };
  }
}
