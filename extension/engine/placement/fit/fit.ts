import { InputError } from '../../../errors/errors';
import { describeShortfall, type Shortfall } from '../../../errors/wording/placement';
import type { EngineConfig } from '../../../protocol/options/engine-config';
import type { Addon, NativeOptions } from '../../addon';
import { nativeOptions } from '../native-options';
import { type Concession, concessions } from './concessions';
import { type Estimate, MemoryEstimator } from './estimator';
import { shortfallOf, spareMemory } from './memory';
import { noReserve, type Reserve, reserveWanted } from './reserve';

type Machine = Pick<Addon, 'devices' | 'cores' | 'dryRun' | 'Projector'>;

export type FittedOptions = NativeOptions & {
  whyNoDrafter?: string;
  /** The options that fitting has changed. */
  conceded?: Concession['option'][];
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

  const shortfallIn = ({ step }: Estimate): Shortfall =>
    shortfallOf(step.devices, limits, config.memory ? 'budget' : 'spare memory');
  const estimator = new MemoryEstimator(machine, limits, noReserve);
  const open = concessions.filter(({ option }) => config[option] === undefined);
  // Each stage keeps the last one's concessions. Otherwise less memory could give more layers or a longer context.
  let [current, made, whyNoDrafter]: [NativeOptions, Concession[], string?] = [options, []];
  for (const [reserve, allowed] of stagesOf(config, await reserveWanted(config, machine), open)) {
    const stage = estimator.reserving(reserve);
    // Only the shares start afresh, since they depend on the reserve.
    const [asked, start] = await estimateDrafter({ ...current, devices: options.devices }, stage);
    if (start.step.failure) throw new InputError({ code: 'worded', text: start.step.failure.message });
    if (start !== asked)
      whyNoDrafter = `With the drafter, ${asked.step.failure?.message ?? describeShortfall(shortfallIn(asked))}`;
    const [estimate, more] = await concede(start, allowed, stage);
    [current, made] = [estimate.options, [...made.filter(({ option }) => option !== 'split'), ...more]];
    if (estimate.excess > 0) continue;
    return {
      ...current,
      ...(made.length > 0 && { conceded: made.map(({ option }) => option) }),
      ...(whyNoDrafter && { whyNoDrafter }),
    };
  }

  const [, start] = await estimateDrafter(options, estimator);
  const [possible, needed] = await concede(start, concessions, estimator);
  const wouldFitWith =
    possible.excess === 0
      ? describeConcessions({ ...possible.options, conceded: needed.map(({ option }) => option) })
      : undefined;
  throw new InputError({ code: 'doesNotFit', ...shortfallIn(start), wouldFitWith });
}

/** Each stage's reserve and concessions, the best first. Giving up the reserve comes before moving weights. */
function stagesOf({ reserveFor }: EngineConfig, wanted: Reserve, open: Concession[]): [Reserve, Concession[]][] {
  const onDevices = open.filter(({ usesHost }) => !usesHost);
  const projectorBytes = reserveFor?.includes('images') ? wanted.projectorBytes : 0;
  return [
    [wanted, onDevices],
    [{ ...wanted, projectorBytes }, onDevices],
    [{ ...noReserve, projectorBytes }, onDevices],
    [{ ...wanted, projectorBytes }, open],
    // A model that can keep no reserve still chats.
    [noReserve, open],
  ];
}

/** The model as it was asked for, and the estimate to go on from: the same, or one without the drafter. */
async function estimateDrafter(
  options: NativeOptions,
  estimator: MemoryEstimator,
): Promise<[asked: Estimate, start: Estimate]> {
  const asked = await estimator.estimate(options);
  if (asked.excess === 0 || options.draft === 'off') return [asked, asked];
  const plain = await estimator.estimate({ ...options, draft: 'off' });
  // N-gram lookup takes next to no memory, so it stays unless going without is enough.
  const keepsDrafter = plain.excess > 0 && !asked.step.failure && (options.draft ?? 'ngram') === 'ngram';
  return [asked, keepsDrafter ? asked : plain];
}

/** Makes one concession after another, each only if it helps, until the model fits or none is left. */
async function concede(
  start: Estimate,
  allowed: Concession[],
  estimator: MemoryEstimator,
): Promise<[Estimate, made: Concession[]]> {
  let estimate = start;
  const made: Concession[] = [];
  for (const concession of allowed) {
    if (estimate.excess === 0) break;
    const next = await concession.make(estimate, estimator);
    if (next.excess >= estimate.excess) continue;
    estimate = next;
    made.push(concession);
  }
  return [estimate, made];
}

/** Completes "It fits with …", if fitting has changed anything. */
export function describeConcessions(options: FittedOptions): string | undefined {
  const made = concessions.filter(({ option }) => options.conceded?.includes(option));
  return new Intl.ListFormat('en-GB').format(made.map((concession) => concession.describe(options))) || undefined;
}
