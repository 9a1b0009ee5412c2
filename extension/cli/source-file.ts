import { basename, dirname, relative, resolve } from 'node:path';
import { formatBytes } from '../base/bytes';
import { type Cursor, type Document, documentOf } from '../completion/document';
import { UsageError } from '../errors/usage-error';
import { localFiles, withForwardSlashes } from '../privacy/files';
import { Privacy } from '../privacy/privacy';
import { holdsPrivateKey, secretReason } from '../privacy/secrets';
import { readTextFile } from './read-text';

/** More than the editor shows to an extension. */
const maxSourceBytes = 64 * 2 ** 20;

export interface Source {
  document: Document;
  /** Why no model may read it. */
  exclusion: string | undefined;
}

export async function readSource(given: string): Promise<Source> {
  const text = await readTextFile(given, checkSize);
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
    throw new UsageError(`There is no line ${line}. Give --line from 1 to ${document.lineCount}.`);
  }
  const content = document.line(line - 1);
  if (column > content.length + 1) {
    throw new UsageError(`Line ${line} has no column ${column}. Give --column from 1 to ${content.length + 1}.`);
  }
  if ((content.codePointAt(column - 2) ?? 0) > 0xffff) {
    throw new UsageError(
      `Column ${column} is inside a character of two UTF-16 units. Give ${column - 1} or ${column + 1}.`,
    );
  }
  return { document, line: line - 1, character: column - 1 };
}

function checkSize(name: string, bytes: number): void {
  if (bytes <= maxSourceBytes) return;
  throw new UsageError(
    `${name} is ${formatBytes(bytes)}, and the limit is ${formatBytes(maxSourceBytes)}. Name a smaller file.`,
  );
}
