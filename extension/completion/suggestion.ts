import type { Cursor } from './document';
import { nothingToAdd } from './filters';
import type { Guess } from './guess';
import { lineOf, placeOf } from './place';
import { editToward, type Fit } from './rest-of-line';

export interface Answer {
  /** The best first, in the document's line ending. */
  suggestions: Fit[];
  /** Why there are none. */
  reason: string | null;
}

export const alreadyThere = 'The suggestion only repeated the text after the cursor.';

export const nothing = (reason: string): Answer => ({ suggestions: [], reason });

/** What finished guesses have to say at this cursor, if anything. */
export function answerOf(guesses: Guess[], cursor: Cursor): Answer | undefined {
  const agreeing = guesses.flatMap((guess) => {
    const rest = guess.restAt(cursor);
    return rest === undefined ? [] : [{ guess, rest }];
  });
  const line = lineOf(cursor);
  const inLineEnding = (text: string): string => text.replaceAll('\n', cursor.document.lineEnding);
  const fits = new Map(agreeing.flatMap(({ guess, rest }) => (guess.isEmpty ? [] : [[rest, editToward(rest, line)]])));
  const suggestions = [...fits.values()]
    .filter(({ text, restOfLine }) => text !== '' || restOfLine !== undefined)
    .map(({ text, restOfLine }) => ({ text: inLineEnding(text), restOfLine: restOfLine && inLineEnding(restOfLine) }));
  if (suggestions.length > 0) return { suggestions, reason: null };

  // A guess that is used up says that its line is complete, but not what belongs in a block that the line opens.
  const final = agreeing.find(
    ({ guess }) => guess.startsAt(cursor) || (guess.endsLine && !placeOf(cursor).isMultiline),
  );
  return final && nothing(final.guess.result?.reason ?? (final.guess.isEmpty ? alreadyThere : nothingToAdd));
}
