import { append, merge, pairUp } from './merge';
import { indentationOf, indented, isBlank, leastIndentationOf, type Span } from './outline';

const elision =
  /^\s*(\/\/|#|--|\/\*)\s*\(?(\.{3}|…|(the )?rest of (the|your) |(existing|other) \w+\s*(\.{3}|…)|.*\b(remains?|stays?) (unchanged|the same))/i;

/** Tells the comments by which a model stands for code that it has not repeated, such as `// ... as before`. */
export type IsElision = (line: string) => boolean;

/** One that the file has is a comment like any other. */
export function elisionsFor(file: string[]): IsElision {
  const own = new Set(file.map((line) => line.trim()));
  return (line) => elision.test(line) && !own.has(line.trim());
}

/** The code without its outermost elisions, and with the file's own lines in each definition that has one. */
export function restoreElided(file: string[], given: string[], near: number, isElision: IsElision): string[] {
  const depth = leastIndentationOf(given).length;
  const code = trimmed(given.filter((line) => !isElision(line) || indentationOf(line).length > depth));
  return pairUp(file, code, near).reduceRight((restored, { item, old }) => {
    if (!old) return restored;
    const [body, oldBody] = [bodyOf(code, item.head, item.end), bodyOf(file, old.head, old.end)];
    const [lines, oldLines] = [code.slice(body.start, body.end), file.slice(oldBody.start, oldBody.end)];
    if (!lines.some(isElision) || oldLines.length === 0) return restored;
    const whole = indented(
      mergeBody(oldLines, restoreElided(oldLines, lines, 0, isElision)),
      leastIndentationOf(lines),
    );
    return restored.toSpliced(body.start, lines.length, ...whole);
  }, code);
}

function mergeBody(old: string[], fresh: string[]): string[] {
  const pairs = pairUp(old, fresh, 0);
  if (pairs.some((pair) => pair.old)) return merge(old, fresh, pairs);
  return trimmed(append(indented(old, ''), fresh));
}

/** The last run of lines that are indented under the head, which leaves out parameters on lines of their own. */
function bodyOf(lines: string[], head: number, limit: number): Span {
  const depth = indentationOf(lines[head] ?? '').length;
  const isInside = (line = ''): boolean => isBlank(line) || indentationOf(line).length > depth;
  let end = limit;
  while (end > head + 1 && !isInside(lines[end - 1])) end--;
  let start = end;
  while (start > head + 1 && isInside(lines[start - 1])) start--;
  return { start, end };
}

function trimmed(lines: string[]): string[] {
  const hasText = (line: string): boolean => !isBlank(line);
  return lines.slice(Math.max(0, lines.findIndex(hasText)), lines.findLastIndex(hasText) + 1);
}
