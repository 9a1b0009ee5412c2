import { usedBytes, type SnapshotDevice } from '../../../protocol/snapshot';
import type { Addon, NativeOptions, NativeSnapshot } from '../../addon';
import { plannedCompletionContextLimit } from '../completion-context';
import type { Room } from './reserve';

/** Options, and what a dry run says of them. */
export interface Trial {
  options: NativeOptions;
  /** Its devices' memory includes the room that is left. */
  step: NativeSnapshot;
  /** What the fullest device lacks, as a part of its room beside computing. Infinite if the step cannot run. */
  excess: number;
}

/** Weighs a model, with the room that it must leave, against what each device may hold. */
export class Scales {
  constructor(
    private readonly machine: Pick<Addon, 'plan'>,
    readonly limits: number[],
    private readonly room: Room,
    /** By their options. A dry run of a large model takes seconds. */
    private readonly dryRuns = new Map<string, NativeSnapshot>(),
  ) {}

  leaving(room: Room): Scales {
    return new Scales(this.machine, this.limits, room, this.dryRuns);
  }

  async weigh(options: NativeOptions): Promise<Trial> {
    const step = await this.dryRun(options);
    if (!this.room.hasCompletion) return this.judge(options, step, []);

    // Completion's context is at most as large as chat's, which mostly spares it a dry run of its own.
    const atMost = this.judge(options, step, step.devices);
    const context = plannedCompletionContextLimit(options, step);
    if (atMost.excess === 0 || step.failure || context >= (options.context ?? Infinity)) return atMost;
    const completion = await this.dryRun({ ...options, context, draft: 'off' });
    const exact = this.judge(options, step, completion.devices);
    // Unless the model's own context is shorter still.
    return exact.excess < atMost.excess ? exact : atMost;
  }

  private async dryRun(options: NativeOptions): Promise<NativeSnapshot> {
    const key = JSON.stringify(options);
    const step = this.dryRuns.get(key) ?? (await this.machine.plan(options, 1));
    this.dryRuns.set(key, step);
    return step;
  }

  private judge(options: NativeOptions, step: NativeSnapshot, completion: SnapshotDevice[]): Trial {
    const devices = step.devices.map((device, index) => {
      const { cacheBytes = 0, computeBytes = 0 } = completion[index] ?? {};
      // Like the room for computing, a projector does not shrink with the device's share.
      const projectorBytes = index === 0 ? this.room.projectorBytes : 0;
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
