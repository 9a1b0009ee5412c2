import { textAfter, textBefore, textSince, type Cursor, type Position } from './document';
import { isOnlyClosers } from './place';

/** A position with the text around it. It holds for as long as the user only types onwards from there. */
export interface Anchor {
  documentId: string;
  position: Position;
  before: string;
  after: string;
  /** Nothing follows `after`. */
  endsDocument: boolean;
}

/** Enough to tell two places apart. */
const signatureLength = 512;

/** The length of the longest character. */
const oneMore = 2;

export function anchorAt(cursor: Cursor): Anchor {
  const end = pastClosers(cursor);
  return anchorBetween(cursor, end, textBefore(cursor, signatureLength), textAfter(end, signatureLength));
}

/** `before` ends at `start`, and `after` starts at `end`. */
export function anchorBetween(start: Cursor, end: Cursor, before: string, after: string): Anchor {
  const { document, line, character } = start;
  const endsDocument = textAfter(end, after.length + oneMore) === after;
  return { documentId: document.id, position: { line, character }, before, after, endsDocument };
}

/**
 * What lies between the anchor and the cursor, if that is at most `length` units, `agrees` with what is expected, and
 * nothing around it has changed. The anchor's `after` starts at `end`.
 */
export function typedSince(
  anchor: Anchor,
  cursor: Cursor,
  length: number,
  { agrees, end = pastClosers(cursor) }: { agrees?: (typed: string) => boolean; end?: Cursor } = {},
): string | undefined {
  const { documentId, position, before, after, endsDocument } = anchor;
  const typed = documentId === cursor.document.id ? textSince(position, cursor, length) : undefined;
  if (typed === undefined || agrees?.(typed) === false) return undefined;
  const isIntact =
    textBefore({ ...cursor, ...position }, before.length) === before &&
    textAfter(end, after.length + (endsDocument ? oneMore : 0)) === after;
  return isIntact ? typed : undefined;
}

/** The editor adds closing brackets and quotes as the user types, and that is no change of the place. */
export function pastClosers(cursor: Cursor): Cursor {
  const line = cursor.document.line(cursor.line);
  return isOnlyClosers(line.slice(cursor.character)) ? { ...cursor, character: line.length } : cursor;
}
