import { InputError } from '../../../errors/errors';
import { describeShortfall, type Shortfall } from '../../../errors/wording/placement';
import type { EngineConfig } from '../../../protocol/options/engine-config';
import type { Addon, NativeOptions } from '../../addon';
import { nativeOptions } from '../native-options';
import { type Concession, concessions } from './concessions';
import { Scales, type Trial } from './estimator';
import { shortfallOf, spareMemory } from './memory';
import { noRoom, type Room, roomWanted } from './reserve';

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

  const shortfallIn = ({ step }: Trial): Shortfall =>
    shortfallOf(step.devices, limits, config.memory ? 'budget' : 'spare memory');
  const scales = new Scales(machine, limits, noRoom);
  const open = concessions.filter(({ option }) => config[option] === undefined);
  // What a stage has given up in vain stays so, or less memory would buy more layers or a longer context.
  let [current, made, whyNoDrafter]: [NativeOptions, Concession[], string?] = [options, []];
  for (const [room, allowed] of stagesOf(config, await roomWanted(config, machine), open)) {
    const measure = scales.leaving(room);
    // Only the shares start afresh, since they depend on the room.
    const [asked, start] = await weighDrafter({ ...current, devices: options.devices }, measure);
    if (start.step.failure) throw new InputError({ code: 'worded', text: start.step.failure.message });
    if (start !== asked)
      whyNoDrafter = `With the drafter, ${asked.step.failure?.message ?? describeShortfall(shortfallIn(asked))}`;
    const [trial, more] = await concede(start, allowed, measure);
    [current, made] = [trial.options, [...made.filter(({ option }) => option !== 'split'), ...more]];
    if (trial.excess > 0) continue;
    return {
      ...current,
      ...(made.length > 0 && { fitsWith: list(made, current) }),
      ...(whyNoDrafter && { whyNoDrafter }),
    };
  }

  const [, start] = await weighDrafter(options, scales);
  const [possible, needed] = await concede(start, concessions, scales);
  const wouldFitWith = possible.excess === 0 ? list(needed, possible.options) : undefined;
  throw new InputError({ code: 'doesNotFit', ...shortfallIn(start), wouldFitWith });
}

/** The room to leave and what may be given up for it, the best first. What may never be used is not worth the host. */
function stagesOf({ reserveFor }: EngineConfig, wanted: Room, open: Concession[]): [Room, Concession[]][] {
  const onDevices = open.filter(({ usesHost }) => !usesHost);
  const projectorBytes = reserveFor?.includes('images') ? wanted.projectorBytes : 0;
  return [
    [wanted, onDevices],
    [{ ...wanted, projectorBytes }, onDevices],
    [{ ...noRoom, projectorBytes }, onDevices],
    [{ ...wanted, projectorBytes }, open],
    // A model that can leave no room still chats.
    [noRoom, open],
  ];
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

/** Makes one concession after another, each only if it helps, until the model fits or none is left. */
async function concede(start: Trial, allowed: Concession[], scales: Scales): Promise<[Trial, made: Concession[]]> {
  let trial = start;
  const made: Concession[] = [];
  for (const concession of allowed) {
    if (trial.excess === 0) break;
    const next = await concession.make(trial, scales);
    if (next.excess >= trial.excess) continue;
    trial = next;
    made.push(concession);
  }
  return [trial, made];
}

function list(made: Concession[], options: NativeOptions): string {
  const inOrder = concessions.filter((concession) => made.includes(concession));
  return new Intl.ListFormat('en-GB').format(inOrder.map((concession) => concession.describe(options)));
}
