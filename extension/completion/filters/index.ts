import { isBlank } from '../place';
import { blockEnd } from './block-end';
import { brokenCharacter } from './broken-character';
import { controlToken } from './control-token';
import { earlyCloser } from './early-closer';
import { enclosingHead } from './enclosing-head';
import type { FilterContext } from './filter';
import { reindent } from './indentation';
import { lineEnd } from './line-end';
import { loopingLines } from './looping-lines';
import { loopingWords } from './looping-words';
import { repeatedLines } from './repeated-lines';
import { secondDocstring } from './second-docstring';
import { unfinishedLine } from './unfinished-line';

export interface Filtered {
  text: string;
  /** Why `text` is empty. */
  reason: string | null;
  /** It is empty because all of it is in the file already. */
  isRepeat?: boolean;
}

export const nothingToAdd = lineEnd.reason;

const filters = [
  controlToken,
  brokenCharacter,
  secondDocstring,
  earlyCloser,
  lineEnd,
  loopingWords,
  unfinishedLine,
  blockEnd,
  enclosingHead,
  repeatedLines,
  loopingLines,
];

/** Trims what the model wrote to what belongs at the cursor. Undefined while more text could change that. */
export function applyFilters(written: string, context: FilterContext): Filtered | undefined {
  let text = reindent(written, context);
  let { state } = context;
  for (const filter of filters) {
    const end = filter.findEnd(text, { ...context, state });
    if (end === undefined) continue;
    text = text.slice(0, end);
    state = 'finished';
    if (isBlank(text)) return { text: '', reason: filter.reason, isRepeat: filter.findsRepeats };
  }
  if (state === 'writing') return undefined;
  if (isBlank(text)) return { text: '', reason: nothingToAdd };
  return { text: isBlank(context.lineAfter) ? text.trimEnd() : text, reason: null };
}
