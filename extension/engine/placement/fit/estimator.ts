import { type SnapshotDevice, usedBytes } from '../../../protocol/snapshot';
import type { Addon, NativeOptions, NativeSnapshot } from '../../addon';
import { plannedCompletionContextLimit } from '../completion-context';
import type { Reserve } from './reserve';

/** Options, and what a dry run says of them. */
export interface Estimate {
  options: NativeOptions;
  /** Each device's memory includes its reserve. */
  step: NativeSnapshot;
  /** The fullest device's shortfall, as a fraction of what it has for weights and cache. Infinite if the step cannot run. */
  excess: number;
}

/** Compares a dry run's memory, and the reserve, with each device's limit. */
export class MemoryEstimator {
  constructor(
    private readonly machine: Pick<Addon, 'dryRun'>,
    readonly limits: number[],
    private readonly reserve: Reserve,
    /** By their options. A dry run of a large model takes seconds. */
    private readonly dryRuns = new Map<string, NativeSnapshot>(),
  ) {}

  reserving(reserve: Reserve): MemoryEstimator {
    return new MemoryEstimator(this.machine, this.limits, reserve, this.dryRuns);
  }

  async estimate(options: NativeOptions): Promise<Estimate> {
    const step = await this.dryRun(options);
    if (!this.reserve.hasCompletion) return this.judge(options, step, []);

    // Completion's context is no larger than chat's. If two of chat's fit, no second dry run is needed.
    const atMost = this.judge(options, step, step.devices);
    const context = plannedCompletionContextLimit(options, step);
    if (atMost.excess === 0 || step.failure || context >= (options.context ?? Infinity)) return atMost;
    const completion = await this.dryRun({ ...options, context, draft: 'off' });
    const exact = this.judge(options, step, completion.devices);
    // The first is the lower if the model's own context is shorter than completion's.
    return exact.excess < atMost.excess ? exact : atMost;
  }

  private async dryRun(options: NativeOptions): Promise<NativeSnapshot> {
    const key = JSON.stringify(options);
    const step = this.dryRuns.get(key) ?? (await this.machine.dryRun(options, 1));
    this.dryRuns.set(key, step);
    return step;
  }

  private judge(options: NativeOptions, step: NativeSnapshot, completion: SnapshotDevice[]): Estimate {
    const devices = step.devices.map((device, index) => {
      const { cacheBytes = 0, computeBytes = 0 } = completion[index] ?? {};
      // Like compute memory, a projector does not shrink with the device's share.
      const projectorBytes = index === 0 ? this.reserve.projectorBytes : 0;
      return {
        ...device,
        cacheBytes: device.cacheBytes + cacheBytes,
        computeBytes: device.computeBytes + computeBytes + projectorBytes,
      };
    });
    const lacks = devices.map((device, index) => {
      const limit = this.limits[index] ?? Infinity;
      return Math.max(0, usedBytes(device) - limit) / Math.max(1, limit - device.computeBytes);
    });
    const excess = step.failure ? Infinity : Math.max(...lacks);
    return { options, step: { ...step, devices }, excess };
  }
}
