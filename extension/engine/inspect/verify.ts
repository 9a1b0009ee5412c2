import type { Results } from '../../protocol/engine-api';
import type { EngineConfig } from '../../protocol/options/engine-config';
import { plainContext } from '../../protocol/options/table';
import type { Addon } from '../addon';
import { optionsToLoad } from '../placement/load-options';

/** Compares the model, as it would be loaded for a short context, with the unsharded one. */
export async function verify(addon: Addon, config: EngineConfig): Promise<Results['verify']> {
  const options = await optionsToLoad({ ...config, contextLimit: plainContext }, addon, { isOnlyPlanned: true });
  const { error, tolerance, firstDifference = null } = await addon.verify(options);
  return {
    ok: error <= tolerance && !firstDifference,
    error,
    tolerance,
    firstDifference,
    allReduce: options.allReduceChoice.chosen,
  };
}
