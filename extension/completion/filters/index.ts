import { isBlank } from '../place';
import { blockEnd } from './block-end';
import { closingBracket } from './closing-bracket';
import { closingQuote } from './closing-quote';
import type { FilterContext } from './filter';
import { repeatedLines } from './repeated-lines';
import { repeatedRestOfLine } from './repeated-rest-of-line';
import { unfinishedLine } from './unfinished-line';

const filters = [unfinishedLine, blockEnd, repeatedLines, closingQuote, closingBracket, repeatedRestOfLine];

/** Trims what the model wrote to what belongs at the cursor. If that is nothing, says why. */
export function applyFilters(written: string, context: FilterContext): { text: string; reason: string | null } {
  if (isBlank(written)) return { text: '', reason: 'The model had nothing to add here.' };
  let text = written;
  for (const filter of filters) {
    text = filter.apply(text, context);
    if (isBlank(text)) return { text: '', reason: filter.reason };
  }
  return { text: isBlank(context.lineAfter) ? text.trimEnd() : text, reason: null };
}
