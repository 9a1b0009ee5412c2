// Reading around a cursor. Nothing here touches more of a document than it returns, however long the document is.

export interface Document {
  /** Tells documents apart. */
  id: string;
  /** As the model sees it: relative to the repository, with forward slashes. */
  path: string;
  repository: string;
  lineEnding: string;
  lineCount: number;
  /** Without its line ending. */
  line(index: number): string;
}

/** Both count from 0, and characters are UTF-16 units. */
export interface Position {
  line: number;
  character: number;
}

export interface Cursor extends Position {
  document: Document;
}

export function documentOf(text: string, names: Pick<Document, 'id' | 'path' | 'repository'>): Document {
  const lines = text.replace(/^\uFEFF/, '').split(/\r\n?|\n/);
  const lineEnding = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  return { ...names, lineEnding, lineCount: lines.length, line: (index) => lines[index] ?? '' };
}

/** At most `length` units that end at the cursor, in whole characters and with LF line endings. */
export function textBefore({ document, line, character }: Cursor, length: number): string {
  let text = tail(document.line(line).slice(0, character), length + 1);
  while (text.length < length && line > 0) text = `${tail(document.line(--line), length)}\n${text}`;
  return tail(text, length);
}

/** The same for what starts at the cursor. */
export function textAfter({ document, line, character }: Cursor, length: number): string {
  let text = document.line(line).slice(character, character + length + 1);
  while (text.length < length && line + 1 < document.lineCount) text += `\n${document.line(++line).slice(0, length)}`;
  return head(text, length);
}

/** Undefined if the cursor is before `start`, or more than `length` units after it. */
export function textSince(start: Position, cursor: Cursor, length: number): string | undefined {
  if (cursor.line < start.line || start.character > cursor.document.line(start.line).length) return undefined;
  let distance = cursor.character - start.character;
  for (let line = start.line; line < cursor.line && distance <= length; line++) {
    distance += cursor.document.line(line).length + 1;
  }
  return distance < 0 || distance > length ? undefined : textBefore(cursor, distance);
}

/** The document as it would be with a part of the cursor's line replaced, and the cursor at the end of the new text. */
export function afterReplacing({ document, line }: Cursor, start: number, end: number, text: string): Cursor {
  const old = document.line(line);
  const changed = old.slice(0, start) + text + old.slice(end);
  return {
    document: { ...document, line: (index) => (index === line ? changed : document.line(index)) },
    line,
    character: start + text.length,
  };
}

export const head = (text: string, length: number): string => text.slice(0, length).replace(/[\uD800-\uDBFF]$/, '');

const tail = (text: string, length: number): string =>
  text.slice(Math.max(0, text.length - length)).replace(/^[\uDC00-\uDFFF]/, '');
