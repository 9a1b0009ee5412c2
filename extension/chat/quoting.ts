/** A Markdown code block that nothing in `text` or `language` can end. */
export function fenced(text: string, language = ''): string {
  const longestRun = (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2);
  const fence = '`'.repeat(longestRun + 1);
  return `${fence}${/^[\w+#.-]*/.exec(language)?.[0] ?? ''}\n${text.replace(/\r?\n$/, '')}\n${fence}`;
}

export const oneLine = (text: string): string => text.replace(/\s+/g, ' ').trim();

/** One line of at most `length` characters. */
export function abridged(text: string, length: number): string {
  const characters = Array.from(oneLine(text.trimStart().slice(0, 20 * length)));
  return characters.length > length ? `${characters.slice(0, length - 1).join('')}…` : characters.join('');
}
