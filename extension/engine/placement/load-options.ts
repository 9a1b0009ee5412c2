import { type AllReduceChoice, hasPassed, noSums, passedOverNotice } from '../../protocol/all-reduce';
import type { EngineConfig } from '../../protocol/options/engine-config';
import type { NativeOptions } from '../addon';
import { chooseAllReduce } from '../devices/all-reduce/choose';
import { readChatTemplate } from '../prompt/named-templates';
import { type Circumstances, place, type Placed } from './place';
import type { Machine } from './surveyor';

export type LoadOptions = NativeOptions &
  Omit<Placed, 'options'> & {
    /** Of the first stage that sums. */
    allReduceChoice: AllReduceChoice;
  };

/** Settles all that a configuration leaves open: the placement, then the path of each stage's sums. */
export async function optionsToLoad(
  config: EngineConfig,
  machine: Machine,
  circumstances?: Circumstances,
): Promise<LoadOptions> {
  const chatTemplate = config.chatTemplate && (await readChatTemplate(config.chatTemplate));
  const { options, ...placed } = await place(config, machine, circumstances);
  const choices: AllReduceChoice[] = [];
  for (const stage of options.stages) choices.push(await chooseAllReduce(config, stage, machine));
  for (const candidate of choices.flatMap(({ candidates }) => candidates)) {
    if (!hasPassed(candidate)) console.error(passedOverNotice(candidate));
  }
  return {
    ...options,
    ...placed,
    chatTemplate,
    stages: options.stages.map((stage, index) => ({ ...stage, allReduce: choices[index]?.chosen ?? stage.allReduce })),
    allReduceChoice: choices.find(({ chosen }) => chosen) ?? noSums,
  };
}
