import type { AllReduceChoice } from '../../../protocol/all-reduce';
import type { DeviceInfo, Params } from '../../../protocol/engine-api';
import type { EngineConfig } from '../../../protocol/options/engine-config';
import type { Addon } from '../../addon';
import { withModeChosen } from '../../placement/modes/automatic';
import { nativeOptions } from '../../placement/native-options';
import { chooseDevices, describeDevice, listDevices } from '../devices';
import { rememberCheck } from './checks';
import { chooseAllReduce, withAllCandidates } from './choose';
import type { PathTrials } from './trials';

/** What a load would choose, with every general path among the candidates. */
export async function describeAllReduce(addon: Addon, config: EngineConfig): Promise<AllReduceChoice> {
  const options = nativeOptions(await withModeChosen(config, addon), addon);
  return withAllCandidates(await chooseAllReduce(config, options, addon), options, addon);
}

/** Without a card, there are still CPU shards to check. */
export async function beginCheck(addon: Addon, trials: PathTrials, names: string[] | undefined): Promise<DeviceInfo[]> {
  const devices = chooseDevices(names, listDevices(addon)).map(describeDevice);
  await trials.forgetAll();
  return devices.length === 1 && devices[0]?.kind === 'cpu' ? [...devices, ...devices] : devices;
}

export async function endCheck(addon: Addon, { config, ...findings }: Params<'endCheck'>): Promise<AllReduceChoice> {
  const options = nativeOptions(config, addon);
  if (options.mode === 'tensor') await rememberCheck(options.devices, addon, findings);
  return chooseAllReduce(config, options, addon);
}
