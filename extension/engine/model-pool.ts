import type { Params, Role } from '../protocol/engine-api';
import type { EngineConfig } from '../protocol/engine-config';
import { unlessAborted } from '../protocol/unless-aborted';
import type { Job } from './job';
import { LoadedModel } from './loaded-model';
import { nativeOptions } from './native-options';
import { Turns } from './turns';
import type { Workers } from './workers';

const progressIntervalMs = 100;

interface Claim {
  client: Job['client'];
  role: Role;
}

interface Entry {
  key: string;
  claims: Claim[];
  /** Each ends only after it has let go of the entry. */
  requests: Set<Promise<unknown>>;
  loading: ReturnType<typeof LoadedModel.load>;
}

/** Holds each distinct model and configuration once, for as long as a client claims it or a request uses it. */
export class ModelPool {
  private readonly entries = new Map<string, Entry>();
  /** Loads that were given up. Each holds its memory until it has stopped. */
  private readonly stopping = new Set<Promise<unknown>>();
  /** Steps take turns across all models that have a device in common. */
  private readonly steps = new Turns();

  constructor(private readonly workers: Workers) {}

  /** The model takes the place of the one that the job's client last named for this role. */
  async use<Result>(
    { role, config }: Params<'load'>,
    job: Job,
    work: (model: LoadedModel) => Result | Promise<Result>,
  ): Promise<Result> {
    const claim = { client: job.client, role };
    const claimed = this.claimedBy(claim);
    if (claimed?.key === keyOf(config)) return this.run(claimed, job, work);

    return this.workers.using(config.devices, (addon) => {
      // Its client may have gone meanwhile, and would then never give up the claim.
      job.signal.throwIfAborted();
      // Check before unloading, so a bad choice leaves the model up; unload before loading, so both need not fit.
      nativeOptions(config, addon);
      return this.run(this.claim(claim, config), job, work);
    });
  }

  dropClaimsOf(client: Job['client']): void {
    for (const entry of this.entries.values()) {
      entry.claims = entry.claims.filter((claim) => claim.client !== client);
      this.freeIfUnused(entry);
    }
  }

  private claimedBy({ client, role }: Claim): Entry | undefined {
    const isIt = (claim: Claim): boolean => claim.client === client && claim.role === role;
    return [...this.entries.values()].find(({ claims }) => claims.some(isIt));
  }

  private claim(claim: Claim, config: EngineConfig): Entry {
    const previous = this.claimedBy(claim);
    if (previous?.key === keyOf(config)) return previous;
    if (previous) {
      // A change of settings outdates the claims of the other role and of other windows too. If not, they renew them.
      previous.claims = [];
      this.freeIfUnused(previous);
    }
    const entry = this.entries.get(keyOf(config)) ?? this.load(config, previous);
    entry.claims.push(claim);
    return entry;
  }

  private load(config: EngineConfig, replaced: Entry | undefined): Entry {
    const leaving = replaced ? [...replaced.requests, replaced.loading.model] : [];
    // Without their results, which the new model would keep alive.
    const roomMade = Promise.allSettled([...leaving, ...this.stopping]).then(() => undefined);
    const loading = LoadedModel.load(config, { workers: this.workers, steps: this.steps, roomMade });
    const entry: Entry = { key: keyOf(config), claims: [], requests: new Set(), loading };
    this.entries.set(entry.key, entry);
    loading.model.catch(() => this.free(entry));
    return entry;
  }

  private run<Result>(entry: Entry, job: Job, work: (model: LoadedModel) => Result | Promise<Result>): Promise<Result> {
    const request = waitFor(entry, job)
      .then(work)
      .finally(() => {
        entry.requests.delete(request);
        this.freeIfUnused(entry);
      });
    entry.requests.add(request);
    return request;
  }

  private freeIfUnused(entry: Entry): void {
    if (entry.claims.length === 0 && entry.requests.size === 0) this.free(entry);
  }

  private free(entry: Entry): void {
    if (this.entries.get(entry.key) !== entry) return;
    this.entries.delete(entry.key);
    entry.loading.dispose();
    const stopped: Promise<unknown> = Promise.allSettled([entry.loading.model]).then(() =>
      this.stopping.delete(stopped),
    );
    this.stopping.add(stopped);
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
