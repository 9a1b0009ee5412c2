import type { EngineConfig } from '../../protocol/engine-config';
import { InputError } from '../../protocol/errors';
import type { Addon, NativeOptions } from '../addon';
import { nativeOptions } from '../native-options';
import { concessions, type Concession } from './concessions';
import { describeShortfall, spareMemory } from './memory';
import { noRoom, roomWanted } from './room';
import { Scales, type Trial } from './scales';

type Machine = Pick<Addon, 'devices' | 'cores' | 'plan' | 'Projector'>;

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

  const describe = ({ step }: Trial): string =>
    step.failure?.message ?? describeShortfall(step.devices, limits, config.memory ? 'budget' : 'spare memory');
  const scales = new Scales(machine, limits, noRoom);
  const open = concessions.filter(({ option }) => config[option] === undefined);
  const wanted = await roomWanted(config, machine);
  // A model that can leave no room still chats.
  for (const room of [wanted, { ...wanted, projectorBytes: 0 }, noRoom]) {
    const measure = scales.leaving(room);
    const [asked, start] = await weighDrafter(options, measure);
    if (start.step.failure) throw new InputError(describe(start));
    const fitted = await concede(start, open, measure);
    if (fitted) return start === asked ? fitted : { ...fitted, whyNoDrafter: `With the drafter, ${describe(asked)}` };
  }

  const [, start] = await weighDrafter(options, scales);
  const possible = await concede(start, concessions, scales);
  const otherwise = `${config.memory ? 'Raise the memory budget' : 'Free some memory'}, or choose a smaller model.`;
  throw new InputError(
    `${describe(start)} ${possible?.fitsWith ? `It would fit with ${possible.fitsWith}.` : otherwise}`,
  );
}

/** The model as it was asked for, and the trial to go on from: the same, or one without the drafter. */
async function weighDrafter(options: NativeOptions, scales: Scales): Promise<[asked: Trial, start: Trial]> {
  const asked = await scales.weigh(options);
  if (asked.excess === 0 || options.draft === 'off') return [asked, asked];
  const plain = await scales.weigh({ ...options, draft: 'off' });
  // N-gram lookup takes next to no memory, so it stays unless going without is enough.
  const keepsDrafter = plain.excess > 0 && !asked.step.failure && (options.draft ?? 'ngram') === 'ngram';
  return [asked, keepsDrafter ? asked : plain];
}

/** Makes one concession after another, each only if it helps, until the model fits. */
async function concede(start: Trial, allowed: Concession[], scales: Scales): Promise<FittedOptions | undefined> {
  if (start.excess === 0) return start.options;
  let trial = start;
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
