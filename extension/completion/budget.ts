import type { ModelInfo } from '../protocol/engine-api';
import { options } from '../protocol/options/table';
import { methodFor } from './prompt';

/** In tokens, but for `typed`, which is in bytes: no token is shorter than one, so it needs no counting. */
export type Budget = Record<'chunks' | 'before' | 'after' | 'typed' | 'reply', number>;

export const defaultContextTokens = options['completion.contextTokens'].default;
export const defaultTimeBudgetMs = options['completion.timeBudget'].default;
const replyTokens = 128;

/** Shares out the context that the user asks for, or what the model has. */
export function budgetFor(model: ModelInfo, contextTokens: number): Budget {
  const reply = Math.min(replyTokens, Math.ceil(model.context / 4));
  // A third on top holds what is typed, and the names and markers.
  const eighth = Math.floor(Math.min(contextTokens, (3 / 4) * (model.context - reply)) / 8);
  const after = methodFor(model) === 'fill-in' ? eighth : 0;
  return { chunks: 4 * eighth, before: 4 * eighth - after, after, typed: 2 * eighth, reply };
}
