import { indentOf, isBlockOpener, type Place } from '../place';

/** Puts the model's indentation into the file's own tabs or spaces. */
export function reindent(text: string, place: Place): string {
  const { linesAbove, lineBefore, linesBelow } = place;
  const unit = unitOfFile([...linesAbove.toReversed(), lineBefore, ...linesBelow]);
  const written = unitOfText(text);
  const isForeign = unit && written && (unit === '\t') !== (written === '\t');
  return isForeign ? text.replace(/(?<=\n)[ \t]+/g, (indent) => indent.replaceAll(written, unit)) : text;
}

/** One level, as the file's blocks have it. Other lines may only be aligned, as with spaces in a makefile. */
function unitOfFile(lines: string[]): string | undefined {
  const steps = lines.flatMap((line, index) => {
    const opener = lines[index - 1] ?? '';
    return (isBlockOpener(opener) && indentOf(line).slice(indentOf(opener).length)) || [];
  });
  return steps.some((step) => step.startsWith('\t')) ? '\t' : steps.findLast(({ length }) => length > 1);
}

/** A single space only aligns, as in a comment. */
function unitOfText(text: string): string | undefined {
  const indents = text.match(/(?<=\n)(\t+| {2,})/g);
  if (!indents) return undefined;
  if (indents[0].startsWith('\t')) return '\t';
  return ' '.repeat(indents.every(({ length }) => length % 4 <= 1) ? 4 : 2);
}
