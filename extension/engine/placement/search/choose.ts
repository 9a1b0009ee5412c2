// Which of the placements that fit is the best, and why each other is not.

import { formatBytes } from '../../../base/bytes';
import { formatInteger } from '../../../base/text';
import type { Estimate } from '../estimate/estimate';
import type { Placement } from '../placement';
import type { Grouping } from './groupings';

export interface Contender {
  grouping: Grouping;
  placement: Placement;
  estimate: Estimate;
  /** The weights that it leaves on the host without being asked to. */
  movedBytes: number;
}

/** Estimates are rough, so a less simple placement must win by more than this. */
export const margin = 1.03;

/** A split's smaller products run less efficiently, which no estimate sees. So it must win by this much more. */
const doubtOfSplits = 1.07;

/** Speed may cost this much of the longest context. */
const leastOfContext = 0.92;

/** A grouping may hold this much less of the weights than the best. */
const leastOfWeights = 0.99;

/** Judges contenders that fit, given simplest first. Weights on the devices come first, then the context, then speed. */
export class Contest<Entry extends Contender> {
  readonly winner: Entry | undefined;
  private readonly leastOnHost: number;
  private readonly longestContext: number;

  /** `weightBytes` is the model's. */
  constructor(
    private readonly entries: Entry[],
    private readonly weightBytes: number,
  ) {
    this.leastOnHost = Math.min(...entries.map(onHost));
    const holding = entries.filter((entry) => this.holdsWeights(entry));
    this.longestContext = Math.max(...holding.map(({ placement }) => placement.context));
    const eligible = entries.filter((entry) => this.isEligible(entry));
    const least = Math.min(...eligible.map(scoreOf));
    this.winner = eligible.find((entry) => scoreOf(entry) <= least * margin);
  }

  /** Whether only its speed could keep it from winning. */
  isEligible(entry: Entry): boolean {
    return this.holdsWeights(entry) && entry.placement.context >= leastOfContext * this.longestContext;
  }

  /** Completes "It lost because it …". */
  whyNot(entry: Entry): string {
    const { winner = entry } = this;
    if (!this.holdsWeights(entry)) {
      return `leaves ${formatBytes(entry.movedBytes - this.leastOnHost)} more of the weights on the host`;
    }
    if (!this.isEligible(entry)) return `holds a context of only ${formatInteger(entry.placement.context)}`;
    const ratio = secondsOf(entry) / secondsOf(winner);
    const percent = Math.round(100 * (ratio - 1));
    return percent > 0 ? `takes ${percent}% longer for a turn` : 'gains too little over a simpler one';
  }

  /** Once weights must move, a grouping may move more for a larger step or for drafts, if the turn gets faster by it. */
  private holdsWeights(entry: Entry): boolean {
    if (this.leastOnHost === 0) return entry.movedBytes === 0;
    const least = Math.min(...this.entries.filter(({ grouping }) => grouping === entry.grouping).map(onHost));
    return this.weightBytes - least >= leastOfWeights * (this.weightBytes - this.leastOnHost);
  }
}

const onHost = ({ movedBytes }: Contender): number => movedBytes;
const secondsOf = ({ estimate }: Contender): number => estimate.predicted.turnSeconds;
const scoreOf = (entry: Contender): number =>
  secondsOf(entry) * (entry.placement.stages.some(({ splits }) => splits) ? doubtOfSplits : 1);
