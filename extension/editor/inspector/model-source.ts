import type { Engine } from '../../client/engine-client';
import type { PlanChoice, Subject } from '../../protocol/inspector-view';
import type { Snapshot } from '../../protocol/snapshot';
import { type Choice, planningText, type Source } from './source';

const cardBytes = 24 * 1024 ** 3;

/** A GGUF file, planned from its header for graphics cards that need not exist. */
export class ModelSource implements Source {
  private plan: PlanChoice = { memory: [cardBytes, cardBytes], cacheType: 'f16', tokens: 1 };

  /** `checkFile` gives the path to load, or throws an `InputError`. */
  constructor(
    private readonly engine: Engine,
    private readonly checkFile: () => Promise<string>,
  ) {}

  get subject(): Subject {
    return { kind: 'model', plan: this.plan };
  }

  choose(choice: Choice): void {
    if (choice.kind === 'choosePlan') this.plan = choice.plan;
  }

  async fetch(report: (text: string) => void): Promise<Snapshot> {
    const { memory, shares, context, cacheType, tokens } = this.plan;
    report(planningText);
    return this.engine.call('dryRun', {
      config: { model: await this.checkFile(), memory, split: shares, context, cacheType: [cacheType, cacheType] },
      batch: tokens,
      imagined: true,
      keepGoing: true,
    });
  }
}
