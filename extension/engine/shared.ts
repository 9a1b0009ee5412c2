import type { Exports } from './addon';
import { Backends } from './backends/backends';
import { ModelPool } from './model-pool';
import { Workers } from './workers';

/** What all of an engine's clients share. */
export interface Shared {
  backends: Backends;
  workers: Workers;
  pool: ModelPool;
}

export function openShared(exports: Exports, distFolder: string, cacheFolder: string): Shared {
  const backends = new Backends(exports, distFolder, cacheFolder);
  const workers = new Workers({ ...exports, devices: () => backends.devices() });
  return { backends, workers, pool: new ModelPool(workers) };
}
