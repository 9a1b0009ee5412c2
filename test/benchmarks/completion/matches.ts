import { indentOf } from '../../../extension/completion/place';
import type { Assistant } from './assistant';
import { isCode, type Random, type Site } from './sites';

export const places = ['blank line', 'mid-line', 'turned away'] as const;

/** Where Enter leaves the cursor, if the line belongs further out. Any text would be wrong there. */
export const tooDeep = 'too deep';

/** One request that every assistant got. */
export interface Trial {
  place: (typeof places)[number] | typeof tooDeep;
  typed: string;
  wanted: string;
  /** The first line of each assistant's suggestion. */
  suggested: string[];
}

/**
 * Writes a site's lines one by one, and asks at three places of each:
 * - at its indentation;
 * - if nobody was right there, after the first key that has turned away from all of their suggestions;
 * - after one of its words or brackets, where no token is cut short.
 *
 * Before a line that is less deep than the one above, it also asks at the depth of that one.
 */
export async function guessLines(assistants: Assistant[], site: Site, random: Random): Promise<Trial[]> {
  const trials: Trial[] = [];
  for (const [index, whole] of site.lines.entries()) {
    if (site.lines.length > 1 && !isCode(whole)) continue;
    const [indent, line] = [indentOf(whole), whole.trim()];
    const ask = async (place: Trial['place'], length: number, indentation = indent): Promise<string[]> => {
      const typed = line.slice(0, length);
      const cursor = site.cursorAfter([...site.lines.slice(0, index), indentation + typed].join('\n'));
      const suggested: string[] = [];
      for (const assistant of assistants) {
        const { text } = await assistant.suggest(cursor, new AbortController().signal);
        suggested.push(text.split('\n')[0]?.trimEnd() ?? '');
        // So that no earlier suggestion answers in its place, and none is still being written.
        await assistant.leave();
      }
      trials.push({ place, typed, wanted: place === tooDeep ? '' : line.slice(length), suggested });
      return suggested;
    };

    const { document, line: number } = site.cursorAfter([...site.lines.slice(0, index), ''].join('\n'));
    const kept = indentOf(document.line(number - 1));
    if (kept.length > indent.length) await ask(tooDeep, 0, kept);
    const agreed = Math.max(...(await ask('blank line', 0)).map((text) => sharedLength(text, line)));
    if (agreed + 1 < line.length) await ask('turned away', agreed + 1);
    const ends = [...line.matchAll(/(\w+|[(,])(?=.)(?<!\w(?=\w))/g)].map((word) => word.index + word[0].length);
    const end = ends[Math.floor(random() * ends.length)];
    if (end !== undefined) await ask('mid-line', end);
  }
  return trials;
}

function sharedLength(one: string, other: string): number {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}
