import { formatBytes } from '../protocol/bytes';
import type { EngineConfig } from '../protocol/engine-config';
import { InputError } from '../protocol/errors';
import type { Snapshot } from '../protocol/snapshot';
import type { Addon, NativeOptions } from './addon';
import { nativeOptions } from './native-options';

/** The configuration's native options, once a dry run has shown that no device needs more than its budget. */
export async function optionsWithinBudget(config: EngineConfig, addon: Addon): Promise<NativeOptions> {
  const options = nativeOptions(config, addon);
  if (config.memory) checkBudgets((await addon.plan(options, 1)).devices, config.memory);
  return options;
}

function checkBudgets(devices: Snapshot['devices'], budgets: number[]): void {
  const shortfalls = devices.flatMap(({ name, weightBytes, cacheBytes, computeBytes }, index) => {
    const needed = weightBytes + cacheBytes + computeBytes;
    const budget = budgets[index] ?? Infinity;
    return needed > budget
      ? [`${name} needs ${formatBytes(needed)}, ${formatBytes(needed - budget)} over its budget`]
      : [];
  });
  if (shortfalls.length > 0) {
    throw new InputError(
      `${shortfalls.join('; ')}. Raise the memory budget, shorten the context, or keep layers on the host.`,
    );
  }
}
