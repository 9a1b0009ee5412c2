import { InputError } from '../errors/errors';

const maxSuggestions = 8;

/** The paths that best fit what was typed after `@`. Among equals, the order of `paths` holds. */
export function suggestPaths(paths: readonly string[], typed: string): string[] {
  const query = typed.toLowerCase();
  const ranks: string[][] = [[], [], [], [], []];
  for (const path of paths) ranks[rankOf(path.toLowerCase(), query)]?.push(path);
  return ranks.flat().slice(0, maxSuggestions);
}

/** The file that a mention names: by its whole path, or by an end of it that no other has. */
export function resolvePath(paths: readonly string[], name: string): string | undefined {
  if (paths.includes(name)) return name;
  const [first, second] = paths.filter((path) => path.endsWith(`/${name}`));
  if (first !== undefined && second !== undefined) {
    throw new InputError({ code: 'ambiguousMention', name, paths: [first, second] });
  }
  return first;
}

/** 0 is best, and -1 does not fit. */
function rankOf(path: string, query: string): number {
  const name = path.slice(path.lastIndexOf('/') + 1);
  if (name === query || path === query) return 0;
  if (name.startsWith(query)) return 1;
  if (name.includes(query)) return 2;
  if (path.includes(query)) return 3;
  return hasInOrder(name, query) ? 4 : -1;
}

function hasInOrder(text: string, letters: string): boolean {
  let from = 0;
  for (const letter of letters) {
    from = text.indexOf(letter, from) + 1;
    if (from === 0) return false;
  }
  return true;
}
