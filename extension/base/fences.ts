interface Fence {
  line: number;
  length: number;
  language: string;
}

/**
 * Models put fenced code inside a fence of the same length, which Markdown reads as that block's end. An inner fence
 * that names a language can only be an opening, so this pairs them up and makes the outer one longer.
 */
export function widenOuterFences(source: string): string {
  const lines = source.split(/\r\n?|\n/);
  const fences = lines.flatMap((text, line): Fence[] => {
    const [, marks, language = ''] = /^\s*(`{3,})([^`]*)$/.exec(text) ?? [];
    return marks ? [{ line, length: marks.length, language: language.trim() }] : [];
  });
  for (let index = 0, opening = fences[0]; opening; opening = fences[index]) {
    const { inner, closing } = contentOf(opening, fences.slice(index + 1));
    // Left open, it is more likely that the model forgot to close it, unless it is Markdown that is still being written.
    const isNesting = inner.length > 0 && (closing !== undefined || /^(markdown|md)$/i.test(opening.language));
    if (isNesting) {
      const marks = '`'.repeat(inner.reduce((longest, { length }) => Math.max(longest, length), 0) + 1);
      for (const { line } of closing ? [opening, closing] : [opening])
        lines[line] = lines[line]?.replace(/`+/, marks) ?? '';
    }
    const end = isNesting ? closing : (inner.find(({ language }) => language === '') ?? closing);
    index = end ? fences.indexOf(end) + 1 : fences.length;
  }
  return lines.join('\n');
}

function contentOf(opening: Fence, following: Fence[]): { inner: Fence[]; closing?: Fence } {
  const inner: Fence[] = [];
  let depth = 1;
  for (const fence of following.filter(({ length }) => length >= opening.length)) {
    depth += fence.language === '' ? -1 : 1;
    if (depth === 0) return { inner, closing: fence };
    inner.push(fence);
  }
  return { inner };
}
