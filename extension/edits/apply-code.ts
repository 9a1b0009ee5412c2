import { elisionsFor, restoreElided } from './elisions';
import { append, isBlock, merge, overlap, pairUp } from './merge';
import { indentationOf, indented, isBlank, leastIndentationOf } from './outline';

/** The part of a file that the code is about. */
export interface Focus {
  /** What was selected, if anything. It is looked for, since the file may have changed. */
  text?: string;
  /** Where the selection began, or the cursor is. From 0. */
  line: number;
  column?: number;
}

/** The text of a file, once a model's code has been put where it belongs. It keeps the file's line ending. */
export function applyCode(text: string, code: string, focus: Focus, lineEnding = '\n'): string {
  const lines = withLineFeeds(code)
    .replace(/^\s*\n/, '')
    .trimEnd()
    .split('\n');
  return place(withLineFeeds(text), lines, focus).replaceAll('\n', lineEnding);
}

/** The one replacement that turns `before` into `after`. It cuts neither a line ending nor a character in two. */
export function differenceOf(before: string, after: string): { start: number; end: number; text: string } {
  const [old, fresh] = [before.split(/(?<=\n)/), after.split(/(?<=\n)/)];
  const shortest = Math.min(old.length, fresh.length);
  let [first, last] = [0, 0];
  while (first < shortest && old[first] === fresh[first]) first++;
  while (first + last < shortest && old.at(-1 - last) === fresh.at(-1 - last)) last++;
  return {
    start: old.slice(0, first).join('').length,
    end: old.slice(0, old.length - last).join('').length,
    text: fresh.slice(first, fresh.length - last).join(''),
  };
}

function place(text: string, given: string[], focus: Focus): string {
  const file = text.split('\n');
  const selection = findSelection(text, file, focus);
  const near = selection?.lines.start ?? focus.line;
  const isElision = elisionsFor(file);
  const isPartial = given.some(isElision);
  const code = isPartial ? restoreElided(file, given, near, isElision) : given;
  const pairs = pairUp(file, code, near);
  // A model may answer with the function around the selection, or with only one of the selected functions.
  const canMerge =
    selection && !isPartial
      ? pairs.every(({ item, old }) => old && isBlock(item) && overlap(old, selection.lines))
      : pairs.some(({ old }) => old);
  if (canMerge && pairs.length > 0) return merge(file, code, pairs).join('\n');
  if (!selection || isPartial) return append(file, code).join('\n');

  const { start, end, lines } = selection;
  const lineStart = start === 0 ? 0 : text.lastIndexOf('\n', start - 1) + 1;
  if (isBlank(text.slice(lineStart, start))) {
    const indentation = leastIndentationOf(file.slice(lines.start, lines.end));
    return text.slice(0, lineStart) + indented(code, indentation).join('\n') + text.slice(end);
  }
  // A model that was given a part of a line often answers with all of it.
  const from = code[0]?.trimStart().startsWith(text.slice(lineStart, start).trim()) ? lineStart : start;
  const replacement = indented(code, indentationOf(file[lines.start] ?? '')).join('\n');
  if (from === start) return text.slice(0, start) + replacement.trimStart() + text.slice(end);
  const rest = /.*/.exec(text.slice(end))?.[0] ?? '';
  return text.slice(0, from) + replacement + text.slice(replacement.endsWith(rest) ? end + rest.length : end);
}

/** The occurrence that is nearest to where it was, without the white space around it. */
function findSelection(
  text: string,
  file: string[],
  { text: selected = '', line, column = 0 }: Focus,
): { start: number; end: number; lines: { start: number; end: number } } | undefined {
  const wanted = withLineFeeds(selected).trim();
  if (wanted === '') return undefined;
  const was = file.slice(0, line).reduce((offset, { length }) => offset + length + 1, column);
  const [start] = [text.indexOf(wanted, was), text.lastIndexOf(wanted, was)]
    .filter((index) => index >= 0)
    .sort((one, other) => Math.abs(one - was) - Math.abs(other - was));
  if (start === undefined) return undefined;
  const first = text.slice(0, start).split('\n').length - 1;
  return { start, end: start + wanted.length, lines: { start: first, end: first + wanted.split('\n').length } };
}

const withLineFeeds = (text: string): string => text.replaceAll('\r\n', '\n');
