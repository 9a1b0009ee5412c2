import type { Params, Role } from '../protocol/engine-api';
import type { EngineConfig } from '../protocol/engine-config';
import { unlessAborted, type Job } from './job';
import { LoadedModel } from './loaded-model';
import { nativeOptions } from './native-options';
import { Turns } from './turns';
import type { Workers } from './workers';

const progressIntervalMs = 100;

/** One client's hold on the pool: for each role, the model that it last named. */
export interface Claims {
  /** Runs `work` on the model, loading it if need be. A cancelled job leaves the load running for the next. */
  use: <Result>(
    target: Params<'load'>,
    job: Job,
    work: (model: LoadedModel) => Result | Promise<Result>,
  ) => Promise<Result>;
  /** For work that needs the devices' memory: it follows the client's requests, lets its models go, and holds up the next. */
  alone<Result>(job: Job, work: (use: Claims['use']) => Promise<Result>): Promise<Result>;
  releaseAll(): void;
}

interface Entry {
  key: string;
  holders: number;
  loading: ReturnType<typeof LoadedModel.load>;
}

/** Holds each distinct model and configuration once, for as long as a client claims it or a request uses it. */
export class ModelPool {
  private readonly entries = new Map<string, Entry>();
  /** Steps take turns across all models that have a device in common. */
  private readonly steps = new Turns();

  constructor(private readonly workers: Workers) {}

  openClaims(): Claims {
    const claimed = new Map<Role, Entry>();
    let exclusive: Promise<unknown> | undefined;
    const waitForExclusive = async (job: Job): Promise<void> => {
      while (exclusive) await unlessAborted(exclusive, job.signal);
    };
    const running = new Set<Promise<unknown>>();
    const use: Claims['use'] = (target, job, work) => {
      const result = this.use(claimed, target, job, work).finally(() => running.delete(result));
      running.add(result);
      return result;
    };
    const releaseAll = (): void => {
      claimed.forEach((entry) => this.release(entry));
      claimed.clear();
    };
    return {
      async use(target, job, work) {
        if (exclusive) await waitForExclusive(job);
        return use(target, job, work);
      },
      async alone(job, work) {
        if (exclusive) await waitForExclusive(job);
        const result = unlessAborted(Promise.allSettled(running), job.signal)
          .then(() => {
            releaseAll();
            return work(use);
          })
          .finally(() => {
            releaseAll();
            exclusive = undefined;
          });
        exclusive = result.catch(() => undefined);
        return result;
      },
      releaseAll,
    };
  }

  private async use<Result>(
    claimed: Map<Role, Entry>,
    { config, role }: Params<'load'>,
    job: Job,
    work: (model: LoadedModel) => Result | Promise<Result>,
  ): Promise<Result> {
    if (!this.isClaimed(claimed, { config, role })) {
      await this.workers.using(config.devices, (addon) => {
        // Its client may have gone meanwhile, and would then never give up the claim.
        job.signal.throwIfAborted();
        // Check before unloading, so a bad choice leaves the model up; unload before loading, so both need not fit.
        nativeOptions(config, addon);
        if (!this.isClaimed(claimed, { config, role })) this.claim(claimed, { config, role });
      });
    }
    const entry = this.acquire(config);
    try {
      return await work(await waitFor(entry, job));
    } finally {
      this.release(entry);
    }
  }

  private isClaimed(claimed: Map<Role, Entry>, { config, role }: Params<'load'>): boolean {
    return claimed.has(role) && claimed.get(role) === this.entries.get(keyOf(config));
  }

  private claim(claimed: Map<Role, Entry>, { config, role }: Params<'load'>): void {
    const previous = claimed.get(role);
    // A change of settings outdates the other role's claim too. If not, its next request renews it.
    for (const [claimant, entry] of claimed) {
      if (entry !== previous) continue;
      claimed.delete(claimant);
      this.release(entry);
    }
    claimed.set(role, this.acquire(config));
  }

  private acquire(config: EngineConfig): Entry {
    const key = keyOf(config);
    const entry = this.entries.get(key) ?? this.load(key, config);
    entry.holders++;
    return entry;
  }

  private load(key: string, config: EngineConfig): Entry {
    const entry = { key, holders: 0, loading: LoadedModel.load(this.workers, config, this.steps) };
    this.entries.set(key, entry);
    entry.loading.model.catch(() => this.forget(entry));
    return entry;
  }

  private release(entry: Entry): void {
    if (--entry.holders > 0) return;
    this.forget(entry);
    entry.loading.dispose();
  }

  private forget(entry: Entry): void {
    if (this.entries.get(entry.key) === entry) this.entries.delete(entry.key);
  }
}

/** Validation has put the keys in the schema's order. */
const keyOf = (config: EngineConfig): string => JSON.stringify(config);

async function waitFor({ loading }: Entry, job: Job): Promise<LoadedModel> {
  const ticker = setInterval(() => job.report({ kind: 'loading', fraction: loading.progress() }), progressIntervalMs);
  try {
    return await unlessAborted(loading.model, job.signal);
  } finally {
    clearInterval(ticker);
  }
}
