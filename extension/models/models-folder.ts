import { join, resolve } from 'node:path';
import { userDataFolder } from '../platform/paths';

/** Where downloads go, for the editor and the command line alike. It may not exist yet. */
export function modelsFolder(): string {
  const chosen = process.env.SHARDSCOPE_MODELS;
  return chosen ? resolve(chosen) : join(userDataFolder(), 'models');
}
