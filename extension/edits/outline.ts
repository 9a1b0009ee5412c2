// Code is understood by its indentation alone, so that every language is treated alike.

/** Lines from `start` up to, but not including, `end`. */
export interface Span {
  start: number;
  end: number;
}

/** A statement or a definition, with the comments and decorators above it and all that is indented under it. */
export interface Item extends Span {
  /** The line that says what it is. */
  head: number;
}

export const isBlank = (line: string): boolean => line.trim() === '';
export const indentationOf = (line: string): string => /^[ \t]*/.exec(line)?.[0] ?? '';

const isPreamble = (line: string): boolean => /^\s*(\/\/|\/\*|\*[\s/]|\*$|#[\s[#]|#$|--\s|@\w|\[[A-Z].*\]$)/.test(line);
const continuesItem = (line: string): boolean =>
  /^\s*([)\]{}]|(end|else|elif|except|finally|fi|done|esac)\b)/.test(line);

/** The outermost items, in order. Together they cover every line that is not blank. */
export function itemsOf(lines: string[]): Item[] {
  const items: Item[] = [];
  for (let start = 0; start < lines.length; start++) {
    if (isBlank(lines[start] ?? '')) continue;
    let head = start;
    while (isPreamble(lines[head] ?? '') && !isBlank(lines[head + 1] ?? '')) head++;
    const { end } = itemAt(lines, head);
    items.push({ start, head, end });
    start = end - 1;
  }
  return items;
}

export function itemAt(lines: string[], head: number): Item {
  const depth = indentationOf(lines[head] ?? '').length;
  let [start, end] = [head, head + 1];
  while (isPreamble(lines[start - 1] ?? '')) start--;
  for (let index = end; index < lines.length; index++) {
    const line = lines[index] ?? '';
    if (isBlank(line)) continue;
    const ownDepth = indentationOf(line).length;
    if (ownDepth < depth || (ownDepth === depth && !continuesItem(line))) break;
    end = index + 1;
  }
  return { start, head, end };
}

/** What a line defines, such as `def area` or `const limit`, which stays when its parameters or its value change. */
export function subjectOf(line: string): string | undefined {
  const words = /^\s*((?:func\s*\([^)]*\))?[^(={]*)[(={]/
    .exec(line)?.[1]
    ?.replace(/^(export|pub|async)\s+/g, '')
    .trim();
  return words && !/^(if|for|while|switch|with|match|return|try|do|import)\b/.test(words) ? words : undefined;
}

/** Moves the lines sideways, so that the least indented has `indentation`. */
export function indented(lines: string[], indentation: string): string[] {
  const depth = leastIndentationOf(lines).length;
  return lines.map((line) => (isBlank(line) ? '' : indentation + line.slice(depth)));
}

export function leastIndentationOf(lines: string[]): string {
  const [first = '', ...others] = lines.filter((line) => !isBlank(line)).map(indentationOf);
  return others.reduce((least, other) => (other.length < least.length ? other : least), first);
}
