import { InputError, isInputError, messageOf } from '../../errors/errors';
import { nameOfModel } from '../../models/identity/model-name';
import type { Params } from '../../protocol/engine-api';
import type { EngineConfig } from '../../protocol/options/engine-config';
import type { Snapshot } from '../../protocol/snapshot';
import type { Addon, NativeOptions, NativeSnapshot } from '../addon';
import { type Culprits } from '../addon';
import { describeConcessions, type FittedOptions, optionsThatFit } from '../placement/fit/fit';
import { findShortfall, totalMemory } from '../placement/fit/memory';
import { imaginedOptions } from '../placement/imagined-cards';
import { withModeChosen } from '../placement/modes/automatic';
import { nativeOptions } from '../placement/native-options';
import type { LoadedModel } from '../pool/loaded-model';
import type { Job } from '../rpc/job';

export async function dryRun(
  addon: Addon,
  { config, batch, imagined, keepGoing }: Params<'dryRun'>,
): Promise<Snapshot> {
  const options = imagined ? imaginedOptions(config) : await optionsToShow(config, addon);
  const step = await (keepGoing ? dryRunPastLimit(addon, options, batch) : addon.dryRun(options, batch));
  const failure = step.failure ?? (config.memory && findShortfall(step.devices, config.memory));
  if (failure && !keepGoing) throw new InputError({ code: 'worded', text: failure.message });
  return complete({ ...step, failure }, 'planned', { addon, config, options });
}

export async function inspect(model: LoadedModel, request: Params<'inspect'>, job: Job): Promise<Snapshot> {
  const { config, role, phase } = request;
  const { addon, options } = model;
  const sequence = model.sequence(role);
  const live = await sequence.snapshot(phase, job);
  const step = live ?? (await addon.dryRun(options, phase === 'prefill' ? sequence.chunk : 1));
  return complete(step, live ? 'live' : 'planned', { addon, config, options });
}

export async function planText(addon: Addon, config: EngineConfig): Promise<string> {
  const options = await optionsThatFit(config, addon, 'plan');
  if (options.mode !== 'tensor') {
    throw new InputError({ code: 'noPlan', mode: options.mode });
  }
  return addon.planText(options);
}

/** Those that a load within the budgets would take. If none fit, the step shows why. */
async function optionsToShow(asked: EngineConfig, addon: Addon): Promise<FittedOptions> {
  const config = await withModeChosen(asked, addon);
  return optionsThatFit(config, addon, 'plan').catch((error: unknown) => {
    if (!isInputError(error)) throw error;
    return nativeOptions(config, addon);
  });
}

/** What passes the limit on buffers is never laid out, so it is shown as it would be without the limit. */
async function dryRunPastLimit(addon: Addon, options: NativeOptions, batch: number): Promise<NativeSnapshot> {
  try {
    return await addon.dryRun(options, batch);
  } catch (error) {
    if (options.maxBuffer === undefined || !isInputError(error)) throw error;
    const step = await addon.dryRun({ ...options, maxBuffer: undefined }, batch);
    const { deviceName, tensorName } = error as Culprits;
    return { ...step, failure: { message: messageOf(error), deviceName, tensorName } };
  }
}

function complete(
  step: NativeSnapshot,
  source: Snapshot['source'],
  { addon, config, options }: { addon: Addon; config: EngineConfig; options: FittedOptions },
): Snapshot {
  const capacities = config.memory ?? totalMemory(options, addon);
  return {
    version: 1,
    model: nameOfModel(options.path, options.lora),
    source,
    fitsWith: describeConcessions(options),
    ...step,
    devices: step.devices.map((device, index) => ({ ...device, capacityBytes: capacities[index] })),
    failure: failureOf(step),
  };
}

function failureOf({ failure, nodes, devices }: NativeSnapshot): Snapshot['failure'] {
  if (!failure) return undefined;
  // A tied output head has the name of the embedding on the host, and only the head can fail on a device.
  const node = nodes.find(({ name, split }) => name !== '' && name === failure.tensorName && split.kind !== 'host');
  const device = devices.findIndex(({ name }) => name === failure.deviceName);
  return {
    message: failure.message,
    node: failure.node ?? node?.id,
    device: failure.device ?? (device < 0 ? undefined : device),
  };
}
