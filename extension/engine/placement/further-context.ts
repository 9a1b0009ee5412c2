import { sum } from '../../base/numbers';
import { InputError } from '../../errors/errors';
import { draftFileOf, type EngineConfig } from '../../protocol/options/engine-config';
import { usedBytes } from '../../protocol/snapshot';
import type { Addon, ModelFacts, NativeOptions, Survey } from '../addon';
import { isOfOneSize } from './completion-context';
import { presentHardware, spareBytes } from './hardware';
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
  const isPlanForOneSize = options.stages.some(({ splits }) => splits) && isOfOneSize(options.completion);
  if (isPlanForOneSize) return undefined;
  // The load has checked its batch and its drafter against its own context only.
  const longest = (config.maxBuffer ?? draftFileOf(config)) === undefined ? Infinity : facts.context;

  const first = config.context ?? Math.min(facts.trainedContext, config.contextLimit ?? Infinity, longest);
  const last = config.context ?? Math.min(first, shortestContext);
  for (let context = first; context >= last && context <= longest && context > facts.longestDraft; context >>= 1) {
    const survey = await machine.survey({ ...options, context }, 'memory');
    if (!hasRoomFor(survey, options, config, machine)) continue;
    const devices = options.report.devices.map((device) => ({
      ...device,
      ...survey.step.devices.find(({ name }) => name === device.name),
    }));
    return { ...options, context, report: { ...options.report, context, devices, fitsWith: undefined } };
  }
  return undefined;
}

/** A context that lasts for one step may use half of what a card keeps spare. With less left, a backend may abort. */
export async function refuseTwinBeyondCards(options: NativeOptions, machine: Machine): Promise<void> {
  const cards = machine.devices().filter(({ kind }) => kind === 'gpu');
  if (cards.length === 0) return;
  for (const { name, cacheBytes, computeBytes } of (await machine.survey(options, 'memory')).step.devices) {
    const freeBytes = Math.max(0, (cards.find((card) => card.name === name)?.freeBytes ?? Infinity) - spareBytes / 2);
    const neededBytes = cacheBytes + computeBytes;
    if (neededBytes > freeBytes) throw new InputError({ code: 'noRoomToReplay', name, neededBytes, freeBytes });
  }
}

function hasRoomFor({ step, host }: Survey, options: LoadOptions, config: EngineConfig, machine: Machine): boolean {
  const names = devicesOf(options).map(({ name }) => name);
  const present = presentHardware({ ...config, devices: names, memory: undefined }, machine);
  const addedBytes = step.devices.map(({ cacheBytes, computeBytes }) => cacheBytes + computeBytes);
  const fitsDevices = present.devices.every(({ name, capacityBytes, mostContextBytes }, index) => {
    const budget = config.memory && options.report.devices.find((device) => device.name === name)?.capacityBytes;
    const room = Math.min(capacityBytes, config.context ? Infinity : mostContextBytes);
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
