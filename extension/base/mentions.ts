/** A file is named in a question as `@path`, or as `@"a path with spaces"`. */
export const mentionOf = (path: string): string => (/\s|([.,;:!?)'"]|'s)$/.test(path) ? `@"${path}"` : `@${path}`);

/** Each name once. What is in backticks is code, where `@` begins a decorator or the like. */
export function findMentions(question: string): string[] {
  const prose = question.replace(/(?<!`)(`+)[^`][\s\S]*?\1/g, ' ');
  const names = [...prose.matchAll(/(?<=^|[\s(])@(?:"([^"\n]+)"|(\S+))/g)].map(
    ([, quoted, bare = '']) => quoted ?? bare.replace(/('s)?[.,;:!?)'"]{0,4}$/, ''),
  );
  return [...new Set(names)].filter((name) => name !== '');
}

/** What has been typed of the mention that `text` ends in, after its `@`. */
export const unfinishedMention = (text: string): string | undefined => /(?<=^|[\s(])@([^\s"]*)$/.exec(text)?.[1];
