import { draftFileOf, type EngineConfig } from '../../protocol/options/engine-config';
import { maxDefaultContext } from '../../protocol/options/table';
import { usedBytes } from '../../protocol/snapshot';
import type { Addon, ModelFacts } from '../addon';
import { plannedCompletionContextLimit } from './completion-context';
import { refuseContextBeyondHost } from './fit/host';
import { spareMemory } from './fit/memory';
import type { LoadOptions } from './load-options';

/** The options for a context of another size on weights that are loaded. Undefined if it needs a load of its own. */
export async function optionsForFurtherContext(
  config: EngineConfig,
  loaded: { options: LoadOptions; facts: ModelFacts },
  machine: Pick<Addon, 'devices' | 'dryRun'>,
): Promise<LoadOptions | undefined> {
  const context = config.context ?? Math.min(loaded.facts.trainedContext, maxDefaultContext);
  // The load has checked its batch and its drafter against its own context only.
  const mayOutgrowLoad = context > loaded.facts.context && (config.maxBuffer ?? draftFileOf(config)) !== undefined;
  if (mayOutgrowLoad || context <= loaded.facts.longestDraft) return undefined;

  const conceded = loaded.options.conceded?.filter((option) => option !== 'context');
  const options = { ...loaded.options, context, conceded };
  const step = await machine.dryRun(options, 1);
  const isPlanForOneSize = options.mode === 'tensor' && plannedCompletionContextLimit(options, step) === Infinity;
  const spare = spareMemory(options, machine);
  const fits = step.devices.every(
    (device, index) =>
      usedBytes(device) <= (config.memory?.[index] ?? Infinity) &&
      device.cacheBytes + device.computeBytes <= (spare[index] ?? Infinity),
  );
  if (step.failure || isPlanForOneSize || !fits) return undefined;
  await refuseContextBeyondHost(options, machine);
  return options;
}
