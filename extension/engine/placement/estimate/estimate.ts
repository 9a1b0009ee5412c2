import { sum } from '../../../base/numbers';
import { type Prediction, typicalTurn } from '../../../protocol/placement';
import type { Placement } from '../placement';
import type { Basis } from './costs';
import { type Memory, memoryOf } from './memory';
import { layerSeconds, stepSeconds } from './time';

export interface Estimate {
  /** In the order of the stages. */
  devices: Memory[];
  host: Memory;
  predicted: Prediction;
}

/** The heads draft this many tokens, and the model is taken to accept each with this chance. */
const heads = { drafted: 3, acceptance: 0.7 };

/** A placement's memory, and its speed in a typical turn with so many tokens in the cache. */
export function estimate(placement: Placement, basis: Basis, wantedDepth = typicalTurn.depth): Estimate {
  const depth = Math.min(wantedDepth, placement.context);
  const promptTokensPerSecond = prefillSpeed(placement, basis, depth);
  const generatedTokensPerSecond = decodeSpeed(placement, basis, depth);
  const turnSeconds =
    typicalTurn.promptTokens / promptTokensPerSecond + typicalTurn.generateTokens / generatedTokensPerSecond;
  return {
    ...memoryOf(placement, basis),
    predicted: { promptTokensPerSecond, generatedTokensPerSecond, turnSeconds, depth },
  };
}

function prefillSpeed(placement: Placement, basis: Basis, depth: number): number {
  const { promptTokens } = typicalTurn;
  const steps = Math.ceil(promptTokens / placement.prefillStep);
  const stages = stepSeconds({ tokens: promptTokens / steps, outputs: 1, depth }, placement, basis);
  // In a pipeline, each further step adds only what the slowest stage takes.
  return promptTokens / (sum(stages) + (steps - 1) * (placement.overlapsSteps ? Math.max(...stages) : sum(stages)));
}

function decodeSpeed(placement: Placement, basis: Basis, depth: number): number {
  const single = { tokens: 1, outputs: 1, depth };
  if (!placement.usesHeads) return 1 / sum(stepSeconds(single, placement, basis));

  const tokens = heads.drafted + 1;
  const checking = sum(stepSeconds({ tokens, outputs: tokens, depth }, placement, basis));
  // A head is a layer like the model's last, and it uses the model's output. It also follows what was accepted.
  const { layers } = basis.whole;
  const lastLayer = layers.slice(0, -1).findLastIndex(({ segments }) => (segments[0]?.mirrored.operations ?? 0) > 0);
  const secondsOf = (layer: number): number =>
    layerSeconds(layer, placement.stages.length - 1, single, placement, basis);
  const drafting = tokens * secondsOf(lastLayer) + heads.drafted * secondsOf(layers.length - 1);
  const gained = (1 - heads.acceptance ** tokens) / (1 - heads.acceptance);
  return gained / (checking + drafting);
}
