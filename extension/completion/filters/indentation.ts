import { indentOf, isBlank, isBlockOpener, type Place } from '../place';

/** Puts the model's indentation into the file's own tabs or spaces, and does not repeat the one before the cursor. */
export function reindent(text: string, place: Place): string {
  const unit = unitOf([place.lineBefore, ...place.linesAbove, ...place.linesBelow]);
  const written = unitOf(text.split('\n').slice(1));
  const isForeign = unit && written && (unit === '\t') !== (written === '\t');
  const converted = isForeign ? text.replace(/(?<=\n)[ \t]+/g, (indent) => indent.replaceAll(written, unit)) : text;
  return isIndentedTwice(converted, place) ? converted.slice(place.lineBefore.length) : converted;
}

/** One level of indentation. A single space only aligns, as in a comment. */
function unitOf(lines: string[]): string | undefined {
  const indents = lines.map(indentOf).filter((indent) => indent === '\t' || indent.length > 1);
  if (indents.length === 0) return undefined;
  if (indents.filter((indent) => indent.startsWith('\t')).length > indents.length / 2) return '\t';
  return ' '.repeat(indents.every(({ length }) => length % 4 <= 1) ? 4 : 2);
}

function isIndentedTwice(text: string, { lineBefore, linesAbove: [above = ''] }: Place): boolean {
  if (lineBefore === '' || !isBlank(lineBefore) || !/^[ \t]*\S/.test(text) || indentOf(text) !== lineBefore)
    return false;
  const depth = lineBefore.length - indentOf(above).length;
  return isBlockOpener(above) ? depth > 0 : depth === 0 && /[;})]$/.test(above.trimEnd());
}
