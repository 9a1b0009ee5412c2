import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../../extension/errors/errors';
import { Dice } from './dice';
import { type Fault, faults } from './faults';
import { type Level, measureLevels } from './memory';
import { drawOperation } from './operations';
import type { Stage } from './stage';
import { Tally } from './tally';
import type { Window } from './window';

export interface Plan {
  seed: number;
  operations: number;
  faults: number;
}

/** The levels at several moments, by their names. Each later one is held against the first. */
export type Series = Record<string, Level[]>;

export type Levels = Record<'without a model' | 'with a model that has stayed loaded', Series>;

/** Of the operations. A new engine starts with no memory, so the faults come last, and one engine serves all before. */
const shares = { warmUp: 0.2, calm: 0.5 };

/** On top of those. */
const lastingShares = { warmUp: 0.1, calm: 0.25 };

const operationsPerCalmRound = 60;

/** Rounds in which all windows work at once, with checks between them. It throws at the first thing that is wrong. */
export class Soak {
  readonly operations = new Tally();
  readonly injected = new Tally();
  /** How many failures users were told of, by the fault. */
  readonly felt = new Tally();
  private rounds = 0;
  private keepsModel = false;

  constructor(
    private readonly stage: Stage,
    private readonly plan: Plan,
    private readonly onRound: () => void,
  ) {}

  async run(): Promise<Levels> {
    const { stage, plan } = this;
    const [warmUp, calm] = [shares.warmUp, shares.calm].map((share) => Math.round(share * plan.operations));
    const rest = plan.operations - warmUp - calm;
    const measure = () => measureLevels(stage);
    await stage.checkEngine();
    const warm = await this.runCalmly(warmUp).then(measure);
    const beforeFaults = await this.runCalmly(calm).then(measure);
    const lasting = await this.runOnOneModel();
    const end = await (plan.faults > 0 ? this.runWithFaults(rest) : this.runCalmly(rest)).then(measure);
    await stage.close();
    return {
      'without a model': { 'after warm-up': warm, 'before the faults': beforeFaults, 'at the end': end },
      'with a model that has stayed loaded': lasting,
    };
  }

  /** What a context leaks goes with it, and so shows only in a model that is never reloaded. */
  private async runOnOneModel(): Promise<Series> {
    const { stage, plan } = this;
    const rest = () => stage.restOnLastingModel();
    const levelsAfter = async (share: number) => {
      await this.runCalmly(Math.round(share * plan.operations));
      return measureLevels(stage, rest);
    };
    await rest();
    this.keepsModel = true;
    const series = {
      'after warm-up': await levelsAfter(lastingShares.warmUp),
      later: await levelsAfter(lastingShares.calm),
    };
    this.keepsModel = false;
    await stage.comeToRest();
    return series;
  }

  private async runCalmly(operations: number): Promise<void> {
    for (let left = operations; left > 0; left -= operationsPerCalmRound) {
      await this.runRound(Math.min(left, operationsPerCalmRound));
      await this.stage.checkConversations();
    }
  }

  private async runWithFaults(operations: number): Promise<void> {
    const { stage, plan } = this;
    const inOrder = Array.from({ length: plan.faults }, (_, index) => faults[index % faults.length]);
    let engine = await stage.checkEngine();
    for (const fault of new Dice(plan.seed).shuffled(inOrder)) {
      engine = await this.survive(fault, engine, operations / plan.faults).catch((error) => {
        throw new Error(`In round ${this.rounds}, with the fault "${fault.name}": ${messageOf(error)}`);
      });
    }
  }

  /** Gives the id of the engine that serves afterwards. */
  private async survive(fault: Fault, engine: number, operations: number): Promise<number> {
    const { stage } = this;
    stage.allowedFailures = fault.allows;
    await this.runRound(operations, async (dice) => {
      await delay(dice.between(0, 300));
      await fault.inject({ stage, engine, dice });
    });
    await stage.recover();
    stage.allowedFailures = undefined;
    this.injected.add(fault.name);
    this.felt.add(fault.name, stage.failures.splice(0).length);
    await stage.checkConversations();
    return stage.checkEngine();
  }

  /** The windows go on beyond their share for as long as a fault lasts. */
  private async runRound(operations: number, inject?: (dice: Dice) => Promise<void>) {
    const { windows } = this.stage;
    const round = ++this.rounds;
    const diceFor = (name: string) => new Dice(this.plan.seed, round, name);
    let isFaulty = inject !== undefined;
    const work = async (window: Window) => {
      const dice = diceFor(window.name);
      for (let done = 0; done < operations / windows.length || isFaulty; done++) await this.operate(window, dice);
    };
    await Promise.all([...windows.map(work), inject?.(diceFor('fault')).then(() => (isFaulty = false))]);
    this.onRound();
  }

  private async operate(window: Window, dice: Dice) {
    const mayReloadWindow = window === this.stage.restlessWindow;
    const { kind, action } = drawOperation(dice, { mayReloadWindow, keepsModel: this.keepsModel });
    await (action.kind === 'reloadWindow' ? window.close() : this.stage.perform(window, action));
    this.operations.add(kind);
  }
}
