import { indentationOf, indented, isBlank, itemAt, itemsOf, subjectOf, type Item, type Span } from './outline';

/** An item of the new code, and the item of the file that it is a version of. */
export interface Pair {
  item: Item;
  old: Item | undefined;
}

/** Of several candidates, each item takes the one that is most like it, and then the nearest to the line `near`. */
export function pairUp(file: string[], code: string[], near: number): Pair[] {
  const subjects = file.map(subjectOf);
  const taken: Span[] = [];
  return itemsOf(code).map((item) => {
    const head = code[item.head]?.trim() ?? '';
    const subject = subjectOf(head);
    const own = new Set(code.slice(item.head, item.end).map((line) => line.trim()));
    const likeness = (old: Item): number => file.slice(old.head, old.end).filter((line) => own.has(line.trim())).length;
    const distance = ({ start, end }: Span): number => Math.max(start - near, near + 1 - end, 0);
    const [old] = file
      .flatMap((line, index) => {
        const isSame = line.trim() === head;
        if (!isSame && (subject === undefined || subjects[index] !== subject)) return [];
        const candidate = itemAt(file, index);
        // Neither is a call a version of a definition, nor of another call to the same function.
        const isAlike = isBlock(item) ? isBlock(candidate) : /^[^(]*=/.test(head) && !isBlock(candidate);
        return isSame || isAlike ? [candidate] : [];
      })
      .filter((candidate) => !taken.some((other) => overlap(other, candidate)))
      .sort((one, other) => likeness(other) - likeness(one) || distance(one) - distance(other));
    if (old) taken.push(old);
    return { item, old };
  });
}

/**
 * Puts each item in the place of its old version, and a new one beside its neighbour in the code. The rest of the file
 * stays, since models often give only what they changed. At least one item must have an old version.
 */
export function merge(file: string[], code: string[], pairs: Pair[]): string[] {
  const placed = pairs.flatMap(({ item, old }, index) => (old ? [{ item, old, index }] : []));
  const edits = placed.map(({ item, old, index }, order) => {
    const following = pairs.slice(index, placed[order + 1]?.index).at(-1)?.item ?? item;
    const leading = order === 0 ? code.slice(0, item.start) : [];
    // The old comments stay, unless the new version has its own.
    const preamble = item.start < item.head ? [] : file.slice(old.start, old.head);
    const indentation = indentationOf(file[old.head] ?? '');
    const lines = [
      ...indented(leading, indentation),
      ...preamble,
      ...indented(code.slice(item.start, following.end), indentation),
    ];
    return { ...old, lines };
  });
  return edits
    .sort((one, other) => other.start - one.start)
    .reduce((merged, { start, end, lines }) => merged.slice(0, start).concat(lines, merged.slice(end)), file);
}

/** After the last line that is not blank, with a blank line between. */
export function append(file: string[], code: string[]): string[] {
  const kept = file.slice(0, file.findLastIndex((line) => !isBlank(line)) + 1);
  return [...kept, ...(kept.length > 0 ? [''] : []), ...indented(code, ''), ''];
}

export const isBlock = ({ head, end }: Item): boolean => end > head + 1;
export const overlap = (one: Span, other: Span): boolean => one.start < other.end && other.start < one.end;
