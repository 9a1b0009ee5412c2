import type { EngineConfig } from '../../protocol/options/engine-config';
import type { NativeOptions } from '../addon';
import type { Hardware } from './hardware';
import { askedMatrices, patternOf, plainOptions } from './native-options';
import { type Machine, Surveyor } from './surveyor';

/** The options for just what the configuration says, whether or not that fits. */
export async function askedOptions(config: EngineConfig, hardware: Hardware, machine: Machine): Promise<NativeOptions> {
  const options = plainOptions(config, hardware);
  if (options.hostExperts !== undefined || !config.expertLayersOnHost) return options;
  // Only the model can tell which layers have experts.
  const { whole } = await new Surveyor(config, hardware, machine, false).basisOf([], config.draft);
  return { ...options, hostExperts: patternOf(askedMatrices(config, whole), whole) };
}
