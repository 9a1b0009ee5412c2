import { projectorsOf } from '../../models/identity/projectors';
import type { EngineConfig } from '../../protocol/options/engine-config';
import type { Addon } from '../addon';

/** The projectors that may suit a model, or why there is none. */
export async function findProjectors(
  addon: Pick<Addon, 'Projector'>,
  { model, projector }: EngineConfig,
): Promise<string[] | string> {
  const candidates = projector === undefined ? await projectorsOf(model) : [projector];
  const usable = candidates.filter((path) => addon.Projector.isForImages(path));
  if (usable.length > 0) return usable;
  if (candidates[0])
    return `${candidates[0]} is damaged, or no projector for images. Download it again, or choose another.`;
  return (
    'This model cannot read images, as it has no projector. Choose a vision model, and give its mmproj file as ' +
    "--projector or shardscope.projector. Or put that beside it, with the model's name in its own if other models are there."
  );
}
