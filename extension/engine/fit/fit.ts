import type { EngineConfig } from '../../protocol/engine-config';
import { InputError } from '../../protocol/errors';
import type { Addon, NativeOptions } from '../addon';
import { nativeOptions } from '../native-options';
import { concessions, type Concession } from './concessions';
import { describeShortfall, spareMemory } from './memory';
import { Scales, type Trial } from './scales';

type Machine = Pick<Addon, 'devices' | 'cores' | 'plan'>;

export type FittedOptions = NativeOptions & {
  whyNoDrafter?: string;
  /** Completes "It fits with …", if it gave anything up. */
  fitsWith?: string;
};

/**
 * The configuration's native options, changed where it leaves them open until a dry run shows that no device needs
 * more than its budget. Without budgets, a model that is to be loaded must fit each card's spare memory; one that is
 * only planned need not.
 */
export async function optionsThatFit(
  config: EngineConfig,
  machine: Machine,
  purpose: 'load' | 'plan',
): Promise<FittedOptions> {
  const options = nativeOptions(config, machine);
  const limits = config.memory ?? (purpose === 'load' ? spareMemory(options, machine) : []);
  if (!limits.some(Number.isFinite)) return options;

  const scales = new Scales(machine, limits);
  const problemOf = ({ step }: Trial): string =>
    step.failure?.message ?? describeShortfall(step.devices, limits, config.memory ? 'budget' : 'spare memory');
  const asked = await scales.weigh(options);
  if (asked.excess === 0) return options;

  const plain = options.draft === 'off' ? asked : await scales.weigh({ ...options, draft: 'off' });
  // N-gram lookup takes next to no memory, so it stays unless going without is enough.
  const keepsDrafter =
    plain === asked || (plain.excess > 0 && !asked.step.failure && (options.draft ?? 'ngram') === 'ngram');
  const start = keepsDrafter ? asked : plain;
  const whyNoDrafter = keepsDrafter ? undefined : `With the drafter, ${problemOf(asked)}`;
  if (start.excess === 0) return { ...start.options, whyNoDrafter };
  if (start.step.failure) throw new InputError(problemOf(start));

  // A card that is filled to the brim would leave completion no room for its context. A budget is for one context.
  const open = concessions.filter(({ option }) => config[option] === undefined);
  for (const measure of config.memory ? [scales] : [new Scales(machine, limits, 2), scales]) {
    const fitted = await concede(start.options, open, measure);
    if (fitted) return { ...fitted, whyNoDrafter };
  }
  const possible = open.length < concessions.length && (await concede(start.options, concessions, scales));
  const otherwise = `${config.memory ? 'Raise the memory budget' : 'Free some memory'}, or choose a smaller model.`;
  throw new InputError(`${problemOf(start)} ${possible ? `It would fit with ${possible.fitsWith}.` : otherwise}`);
}

/** Makes one concession after another, each only if it helps, until the model fits. */
async function concede(
  options: NativeOptions,
  allowed: Concession[],
  scales: Scales,
): Promise<(NativeOptions & { fitsWith: string }) | undefined> {
  let trial = await scales.weigh(options);
  const made: string[] = [];
  for (const concession of allowed) {
    const next = await concession.make(trial, scales);
    if (next.excess >= trial.excess) continue;
    trial = next;
    made.push(concession.describe(trial.options));
    if (trial.excess === 0) return { ...trial.options, fitsWith: new Intl.ListFormat('en-GB').format(made) };
  }
  return undefined;
}
