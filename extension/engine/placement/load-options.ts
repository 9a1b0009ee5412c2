import { hasPassed, passedOverNotice, type AllReduceChoice } from '../../protocol/all-reduce';
import type { EngineConfig } from '../../protocol/options/engine-config';
import type { Addon } from '../addon';
import { chooseAllReduce } from '../devices/all-reduce/choose';
import { readChatTemplate } from '../prompt/named-templates';
import { optionsThatFit, type FittedOptions } from './fit/fit';
import { refuseContextBeyondHost } from './fit/host';
import { withModeChosen } from './modes/automatic';

export type LoadOptions = FittedOptions & { allReduceChoice: AllReduceChoice };

/** Settles all that a configuration leaves open: the mode, then what fits, then the path of the sums. */
export async function optionsToLoad(config: EngineConfig, machine: Addon): Promise<LoadOptions> {
  const chatTemplate = config.chatTemplate && (await readChatTemplate(config.chatTemplate));
  const options = await optionsThatFit(await withModeChosen(config, machine), machine, 'load');
  await refuseContextBeyondHost(options, machine);
  const allReduceChoice = await chooseAllReduce(config, options, machine);
  for (const candidate of allReduceChoice.candidates) {
    if (!hasPassed(candidate)) console.error(passedOverNotice(candidate));
  }
  return { ...options, chatTemplate, allReduce: allReduceChoice.chosen ?? options.allReduce, allReduceChoice };
}
