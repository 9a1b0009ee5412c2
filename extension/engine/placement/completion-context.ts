// The plan's layout of a transposed V cache holds for one size only, so completion's context is then as large as chat's.
// llama.cpp transposes it if flash attention is off from the start: by the option, or for Grok. Where it turns that off
// for a device that lacks the kernel, it has made the cache already.

import type { NativeModel, NativeOptions, NativeSnapshot } from '../addon';

/** Enough for a completion's prompt and its text. A cache as large as the chat's would mostly stay empty. */
const usualLimit = 4096;

export function completionContextLimit(options: NativeOptions, model: Pick<NativeModel, 'metadata'>): number {
  return options.flashAttention === false || model.metadata('general.architecture') === 'grok' ? Infinity : usualLimit;
}

/** The same for a model that is not loaded, from a dry run. A transposed cache is written an element at a time. */
export function plannedCompletionContextLimit(options: NativeOptions, { nodes }: NativeSnapshot): number {
  const isTransposed = nodes.some(
    ({ op, name, shape }) => op === 'SET_ROWS' && name.startsWith('cache_v') && shape[0] === 1,
  );
  return options.flashAttention === false || isTransposed ? Infinity : usualLimit;
}
