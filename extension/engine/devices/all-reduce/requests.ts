import { type AllReduceChoice, noSums } from '../../../protocol/all-reduce';
import type { DeviceInfo, Params } from '../../../protocol/engine-api';
import type { EngineConfig } from '../../../protocol/options/engine-config';
import type { Addon } from '../../addon';
import { presentHardware } from '../../placement/hardware';
import { plainOptions } from '../../placement/native-options';
import { place } from '../../placement/place';
import { chooseDevices, describeDevice, listDevices } from '../devices';
import { rememberCheck } from './checks';
import { chooseAllReduce, withAllCandidates } from './choose';
import type { PathTrials } from './trials';

/** What a load would choose, with every general path among the candidates. */
export async function describeAllReduce(addon: Addon, config: EngineConfig): Promise<AllReduceChoice> {
  const isOpen = (config.mode ?? 'auto') === 'auto';
  const { stages } = isOpen
    ? (await place(config, addon)).options
    : plainOptions(config, presentHardware(config, addon));
  const [stage] = stages;
  return stage ? withAllCandidates(await chooseAllReduce(config, stage, addon), stage, addon) : noSums;
}

/** Without a card, there are still CPU shards to check. */
export async function beginCheck(addon: Addon, trials: PathTrials, names: string[] | undefined): Promise<DeviceInfo[]> {
  const devices = chooseDevices(names, listDevices(addon)).map(describeDevice);
  await trials.forgetAll();
  return devices.length === 1 && devices[0]?.kind === 'cpu' ? [...devices, ...devices] : devices;
}

export async function endCheck(addon: Addon, { config, ...findings }: Params<'endCheck'>): Promise<AllReduceChoice> {
  const [stage] = plainOptions(config, presentHardware(config, addon)).stages;
  if (!stage?.splits) return noSums;
  await rememberCheck(stage.devices, addon, findings);
  return chooseAllReduce(config, stage, addon);
}
