import { loadAddon, type Addon } from './addon';
import { Backends } from './backends/backends';
import { ModelPool } from './model-pool';
import { Workers } from './workers';

/** What all of an engine's clients share. */
export interface Shared {
  addon: Addon;
  backends: Backends;
  workers: Workers;
  pool: ModelPool;
}

export function openShared(distFolder: string, cacheFolder: string): Shared {
  const exports = loadAddon(distFolder);
  const backends = new Backends(exports, distFolder, cacheFolder);
  const addon = { ...exports, devices: () => backends.devices() };
  const workers = new Workers(addon);
  return { addon, backends, workers, pool: new ModelPool(workers) };
}
