import { isInputError } from '../../../errors/errors';
import type { Arrangement } from '../../../protocol/engine-api';
import { type EngineConfig, leavesModeOpen } from '../../../protocol/options/engine-config';
import type { Addon, NativeSnapshot } from '../../addon';
import { chooseAllReduce } from '../../devices/all-reduce/choose';
import { MemoryEstimator } from '../fit/estimator';
import { spareMemory } from '../fit/memory';
import { reserveWanted } from '../fit/reserve';
import { nativeOptions } from '../native-options';
import { arrangements } from './arrangements';
import { splittingPays } from './estimate';
import { recallTuning } from './tunings';

type Machine = Pick<Addon, 'devices' | 'cores' | 'numaNodes' | 'dryRun' | 'Projector' | 'tryPath'>;

/** Settles the mode and the devices, if the configuration leaves both open: as measured, or else as estimated. */
export async function withModeChosen(config: EngineConfig, machine: Machine): Promise<EngineConfig> {
  if (!leavesModeOpen(config)) return config;
  const tryOut = (arrangement: Arrangement): Promise<NativeSnapshot | undefined> =>
    stepIfItFits({ ...config, ...arrangement }, machine);

  const winner = await recallTuning(config, machine);
  if (winner && (await tryOut(winner))) return { ...config, ...winner };

  const candidates = arrangements(undefined, machine);
  const tensor = candidates.find(({ mode }) => mode === 'tensor');
  if (!tensor || tensor.devices.includes('cpu')) return config;
  const step = await tryOut(tensor);
  if (step && splittingPays(step, await timeOfSum({ ...config, ...tensor }, machine))) return { ...config, ...tensor };
  for (const arrangement of candidates.filter((other) => other !== tensor)) {
    if (await tryOut(arrangement)) return { ...config, ...arrangement };
  }
  // It divides memory most evenly. If even that is too little, the load says by how much.
  return { ...config, ...tensor };
}

/** In microseconds, by the path that a load would take. The host's may have been taken without a trial. */
async function timeOfSum(config: EngineConfig, machine: Machine): Promise<number> {
  const options = nativeOptions(config, machine);
  const { chosen } = await chooseAllReduce(config, options, machine);
  const outcome = await machine.tryPath({ ...options, allReduce: chosen ?? options.allReduce });
  return 'microseconds' in outcome ? outcome.microseconds : Infinity;
}

/** It must fit with its whole reserve, and without any concession. */
async function stepIfItFits(config: EngineConfig, machine: Machine): Promise<NativeSnapshot | undefined> {
  try {
    const options = nativeOptions(config, machine);
    const estimator = new MemoryEstimator(machine, spareMemory(options, machine), await reserveWanted(config, machine));
    const { step, excess } = await estimator.estimate(options);
    return excess === 0 ? step : undefined;
  } catch (error) {
    if (isInputError(error)) return undefined;
    throw error;
  }
}
