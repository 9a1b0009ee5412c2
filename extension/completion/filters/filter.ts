import type { Place } from '../place';

export interface Filter {
  /** Shown when this filter leaves nothing. */
  reason: string;
  apply(text: string, context: FilterContext): string;
}

export interface FilterContext extends Place {
  /** The model ran out of tokens before it had finished. */
  isCutShort: boolean;
}
