import type { Place } from '../place';

/** It also sees text that is still being written, and must then cut only where more text could not change its mind. */
export interface Filter {
  /** Shown when this filter leaves nothing. */
  reason: string;
  /** What it cuts is in the file already, so the model's next best guess may be right. */
  findsRepeats?: boolean;
  /** How much of the text to keep, if not all. */
  findEnd(text: string, context: FilterContext): number | undefined;
}

export interface FilterContext extends Place {
  /** `cut`: the tokens or the time ran out before the model had finished. */
  state: 'writing' | 'finished' | 'cut';
  /** How the model spells its fill-in tokens. */
  markers: string[];
}

export interface Line {
  /** The first includes what is before the cursor. */
  text: string;
  /** Where a suggestion ends that stops before this line. */
  cut: number;
  end: number;
  isWhole: boolean;
}

/** Those that are not blank. */
export function linesOf(text: string, { lineBefore, state }: FilterContext): Line[] {
  let end = -1;
  return text
    .split('\n')
    .map((line, index) => {
      const cut = Math.max(0, end);
      end += 1 + line.length;
      const isWhole = state === 'finished' || end < text.length;
      return { text: (index === 0 ? lineBefore + line : line).trimEnd(), cut, end, isWhole };
    })
    .filter((line) => line.text !== '');
}
