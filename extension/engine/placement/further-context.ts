import { sum } from '../../base/numbers';
import { draftFileOf, type EngineConfig } from '../../protocol/options/engine-config';
import { usedBytes } from '../../protocol/snapshot';
import type { Addon, ModelFacts } from '../addon';
import { presentHardware } from './hardware';
import type { LoadOptions } from './load-options';
import { devicesOf } from './placement';
import { shortestContext } from './search/fit';

type Machine = Pick<Addon, 'devices' | 'cores' | 'survey'>;

/** The options for a context of another size on weights that are loaded. Undefined if it needs a load of its own. */
export async function optionsForFurtherContext(
  config: EngineConfig,
  { options, facts }: { options: LoadOptions; facts: ModelFacts },
  machine: Machine,
): Promise<LoadOptions | undefined> {
  const isPlanForOneSize = options.stages.some(({ splits }) => splits) && options.completion.context === Infinity;
  if (isPlanForOneSize) return undefined;
  // The load has checked its batch and its drafter against its own context only.
  const longest = (config.maxBuffer ?? draftFileOf(config)) === undefined ? Infinity : facts.context;

  const first = config.context ?? Math.min(facts.trainedContext, config.contextLimit ?? Infinity, longest);
  const last = config.context ?? Math.min(first, shortestContext);
  for (let context = first; context >= last && context <= longest && context > facts.longestDraft; context >>= 1) {
    const further = { ...options, context, report: { ...options.report, context, fitsWith: undefined } };
    if (await hasRoomFor(further, config, machine)) return further;
  }
  return undefined;
}

async function hasRoomFor(options: LoadOptions, config: EngineConfig, machine: Machine): Promise<boolean> {
  const { step, host } = await machine.survey(options, 'memory');
  const names = devicesOf(options).map(({ name }) => name);
  const present = presentHardware({ ...config, devices: names, memory: undefined }, machine);
  const addedBytes = step.devices.map(({ cacheBytes, computeBytes }) => cacheBytes + computeBytes);
  const fitsDevices = present.devices.every(({ name, capacityBytes, contextBytes }, index) => {
    const budget = config.memory && options.report.devices.find((device) => device.name === name)?.capacityBytes;
    const room = Math.min(capacityBytes, config.context ? Infinity : contextBytes);
    return (
      sum(step.devices.slice(index, index + 1).map(usedBytes)) <= (budget ?? Infinity) &&
      (addedBytes[index] ?? 0) <= room
    );
  });
  const inHostMemory = sum(addedBytes.filter((_, index) => present.devices[index]?.isInHostMemory));
  return (
    !step.failure && fitsDevices && inHostMemory + host.cacheBytes + host.computeBytes <= present.host.capacityBytes
  );
}
