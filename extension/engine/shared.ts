import type { Exports } from './addon';
import { PathTrials } from './all-reduce/trials';
import { Backends } from './backends/backends';
import { ModelPool } from './model-pool';
import { Workers } from './workers';

/** What all of an engine's clients share. */
export interface Shared {
  backends: Backends;
  trials: PathTrials;
  workers: Workers;
  pool: ModelPool;
}

export function openShared(exports: Exports, distFolder: string, cacheFolder: string): Shared {
  const backends = new Backends(exports, distFolder, cacheFolder);
  const trials = new PathTrials(distFolder, cacheFolder, (names) => backends.librariesOf(names));
  const workers = new Workers({
    ...exports,
    devices: () => backends.devices(),
    tryPath: (trial) => trials.outcomeOf(trial),
  });
  return { backends, trials, workers, pool: new ModelPool(workers) };
}
