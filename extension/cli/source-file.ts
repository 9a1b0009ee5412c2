import { readFile } from 'node:fs/promises';
import { codeOf, InputError, messageOf } from '../protocol/errors';
import { decodeText } from '../protocol/text';

export async function readSource(path: string): Promise<string> {
  const bytes = await readFile(path).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') throw new InputError(`${path} does not exist. Check the path.`);
    if (codeOf(error) === 'EISDIR') throw new InputError(`${path} is a folder. Name a source file.`);
    throw new InputError(`${path} cannot be read (${messageOf(error)}). Check its permissions.`);
  });
  const text = decodeText(bytes);
  if (text.includes('\0')) throw new InputError(`${path} is not text. Name a source file in UTF-8 or UTF-16.`);
  return text;
}

/** The offset of a position. Lines and columns count from 1, and columns are in UTF-16 units. */
export function offsetAt(text: string, line: number, column: number): number {
  const lines = text.split(/(?<=\n|\r(?!\n)|\r$)/);
  if (/[\r\n]$/.test(text)) lines.push('');
  const content = lines[line - 1]?.replace(/[\r\n]+$/, '');
  if (content === undefined) throw new InputError(`There is no line ${line}. Give --line from 1 to ${lines.length}.`);
  if (column > content.length + 1) {
    throw new InputError(`Line ${line} has no column ${column}. Give --column from 1 to ${content.length + 1}.`);
  }
  if ((content.codePointAt(column - 2) ?? 0) > 0xffff) {
    throw new InputError(
      `Column ${column} is inside a character of two UTF-16 units. Give ${column - 1} or ${column + 1}.`,
    );
  }
  return lines.slice(0, line - 1).reduce((offset, earlier) => offset + earlier.length, column - 1);
}
