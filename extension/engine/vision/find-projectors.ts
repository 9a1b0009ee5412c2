import { readdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { EngineConfig } from '../../protocol/engine-config';
import { chooseProjectors } from '../../protocol/projector-names';
import type { Addon } from '../addon';

/** The projectors that may suit a model, or why there is none. */
export async function findProjectors(
  addon: Pick<Addon, 'Projector'>,
  { model, projector }: EngineConfig,
): Promise<string[] | string> {
  const candidates = projector === undefined ? await projectorsBeside(model) : [projector];
  const usable = candidates.filter((path) => addon.Projector.isForImages(path));
  if (usable.length > 0) return usable;
  if (candidates[0])
    return `${candidates[0]} is damaged, or no projector for images. Download it again, or choose another.`;
  return (
    'This model cannot read images, as it has no projector. Choose a vision model, and put its mmproj file ' +
    'beside it or give that as --projector or shardscope.projector.'
  );
}

async function projectorsBeside(model: string): Promise<string[]> {
  const files = await readdir(dirname(model)).catch(() => []);
  return chooseProjectors(basename(model), files).map((file) => join(dirname(model), file));
}
