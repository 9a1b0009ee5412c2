import { sum } from '../../base/numbers';
import type { EngineConfig } from '../../protocol/options/engine-config';
import { completionContext } from '../../protocol/options/table';
import type { NativeSnapshot, Survey } from '../addon';
import { type ModelCosts } from './estimate/costs';
import { cacheBytesOf } from './estimate/memory';
import { usualPrefillStep } from './native-options';
import type { CacheShape } from './placement';

/** What completion may spend so that a sliding window keeps all tokens. Chat's context pays for it. */
const mostForKeepingBytes = 512 * 2 ** 20;

/** Its context and its step are at most chat's. With all tokens kept, a suggestion can go back to any of them, and shift them. */
export function completionShapeOf(config: EngineConfig, { step }: Survey, { layers, window }: ModelCosts): CacheShape {
  if (hasCacheOfOneSize(config, step)) return { context: Infinity, prefillStep: Infinity };
  const shape = { context: completionContext, prefillStep: usualPrefillStep };
  const bytesWith = (keepsAllTokens: boolean): number =>
    sum(layers.map((layer) => cacheBytesOf(layer.whole, { ...shape, keepsAllTokens }, window)));
  return { ...shape, keepsAllTokens: bytesWith(true) - bytesWith(false) <= mostForKeepingBytes };
}

/** Whether every context of the model must be shaped like chat's. */
export const isOfOneSize = (completion: CacheShape): boolean => completion.context === Infinity;

/**
 * The plan's layout of a transposed V cache holds for one size only. llama.cpp transposes it if flash attention is off
 * from the start: by the option, or for Grok. Such a cache is written an element at a time.
 */
function hasCacheOfOneSize({ flashAttention }: EngineConfig, { nodes }: NativeSnapshot): boolean {
  return (
    flashAttention === false ||
    nodes.some(({ op, name, shape }) => op === 'SET_ROWS' && name.startsWith('cache_v') && shape[0] === 1)
  );
}
