import { basename } from 'node:path';
import type { Role } from '../protocol/engine-api';
import { nameOfModelFile } from '../protocol/model-name';
import type { Snapshot } from '../protocol/snapshot';
import type { Addon, NativeOptions } from './addon';
import type { LoadedModel } from './loaded-model';

export const modelName = (path: string): string => nameOfModelFile(basename(path));

export async function plannedSnapshot(addon: Addon, options: NativeOptions, batch: number): Promise<Snapshot> {
  return { version: 1, model: modelName(options.path), source: 'planned', ...(await addon.plan(options, batch)) };
}

export async function liveSnapshot(model: LoadedModel, role: Role): Promise<Snapshot | undefined> {
  const step = await model.sequence(role).snapshot();
  return step && { version: 1, model: model.info.name, source: 'live', ...step };
}
