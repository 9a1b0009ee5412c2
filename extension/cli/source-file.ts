import { readFile } from 'node:fs/promises';
import { basename, dirname, relative, resolve } from 'node:path';
import { documentOf, type Cursor, type Document } from '../completion/document';
import { localFiles, withForwardSlashes } from '../privacy/files';
import { Privacy } from '../privacy/privacy';
import { holdsPrivateKey, secretReason } from '../privacy/secrets';
import { codeOf, InputError, messageOf } from '../protocol/errors';
import { decodeText } from '../protocol/text';

export interface Source {
  document: Document;
  /** Why no model may read it. */
  exclusion: string | undefined;
}

export async function readSource(given: string): Promise<Source> {
  const text = await readText(given);
  const id = resolve(given);
  const privacy = new Privacy(localFiles);
  const root = (await privacy.ignoreRules.findRepository(withForwardSlashes(id))) ?? dirname(id);
  return {
    document: documentOf(text, { id, path: withForwardSlashes(relative(root || '/', id)), repository: basename(root) }),
    exclusion: holdsPrivateKey(text) ? secretReason : await privacy.exclusionOf(id),
  };
}

/** Lines and columns count from 1, and columns are in UTF-16 units. */
export function cursorAt(document: Document, line: number, column: number): Cursor {
  if (line > document.lineCount) {
    throw new InputError(`There is no line ${line}. Give --line from 1 to ${document.lineCount}.`);
  }
  const content = document.line(line - 1);
  if (column > content.length + 1) {
    throw new InputError(`Line ${line} has no column ${column}. Give --column from 1 to ${content.length + 1}.`);
  }
  if ((content.codePointAt(column - 2) ?? 0) > 0xffff) {
    throw new InputError(
      `Column ${column} is inside a character of two UTF-16 units. Give ${column - 1} or ${column + 1}.`,
    );
  }
  return { document, line: line - 1, character: column - 1 };
}

async function readText(path: string): Promise<string> {
  const bytes = await readFile(path).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') throw new InputError(`${path} does not exist. Check the path.`);
    if (codeOf(error) === 'EISDIR') throw new InputError(`${path} is a folder. Name a source file.`);
    throw new InputError(`${path} cannot be read (${messageOf(error)}). Check its permissions.`);
  });
  const text = decodeText(bytes);
  if (text.includes('\0')) throw new InputError(`${path} is not text. Name a source file in UTF-8 or UTF-16.`);
  return text;
}
