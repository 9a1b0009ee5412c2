import { type ErrorData } from '../../errors/catalogue';
import { projectorsOf } from '../../models/identity/projectors';
import type { EngineConfig } from '../../protocol/options/engine-config';
import type { Addon } from '../addon';

/** The projectors that may suit a model, or why there is none. */
export async function findProjectors(
  addon: Pick<Addon, 'Projector'>,
  { model, projector }: EngineConfig,
): Promise<string[] | ErrorData> {
  const candidates = projector === undefined ? await projectorsOf(model) : [projector];
  const usable = candidates.filter((path) => addon.Projector.isForImages(path));
  if (usable.length > 0) return usable;
  return candidates[0] ? { code: 'badProjector', path: candidates[0] } : { code: 'noProjector' };
}
