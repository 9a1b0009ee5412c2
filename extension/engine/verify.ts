import type { EngineConfig } from '../protocol/engine-config';
import type { Verdict } from '../protocol/measurements';
import type { Addon } from './addon';
import { optionsThatFit } from './fit/fit';
import { withModeChosen } from './modes/automatic';

/** Compares the model, as it would be loaded, with the unsharded one. */
export async function verify(addon: Addon, config: EngineConfig): Promise<Verdict> {
  const options = await optionsThatFit(await withModeChosen(config, addon), addon, 'load');
  const { error, tolerance, firstDifference = null } = await addon.verify(options);
  return { ok: error <= tolerance && !firstDifference, error, tolerance, firstDifference };
}
