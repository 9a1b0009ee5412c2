import { textAfter, type Document } from './document';
import { isBlank } from './place';
import { howManyFit, type CountTokens } from './window';

/** Some lines of a file, as they were when they were taken. */
export interface Chunk extends Lines {
  path: string;
  text: string;
}

export interface Lines {
  documentId: string;
  firstLine: number;
  lastLine: number;
}

const chunkLines = 24;
const chunkLength = 1000;
const maxWaiting = 6;

/** The whole lines from `firstLine` on that make a chunk. */
export function chunkOf(document: Document, firstLine: number, lastLine = Infinity): Chunk {
  const lines = textAfter({ document, line: firstLine, character: 0 }, chunkLength).split('\n');
  if (lines.at(-1) !== document.line(firstLine + lines.length - 1)) lines.pop();
  lines.splice(Math.min(chunkLines, lastLine - firstLine + 1));
  const text = `${lines.join('\n').trimEnd()}\n`;
  return { documentId: document.id, path: document.path, firstLine, lastLine: firstLine + lines.length - 1, text };
}

export const chunkAround = (document: Document, line: number): Chunk =>
  chunkOf(document, Math.max(0, line - chunkLines / 2));

export const overlaps = (a: Lines, b: Lines): boolean =>
  a.documentId === b.documentId && a.firstLine <= b.lastLine && b.firstLine <= a.lastLine;

/**
 * The chunks of other places that a prompt starts with. A new one makes the engine read all that follows it again, so
 * it waits until it is let in. The oldest leave, which only shifts the engine's cache.
 */
export class Ring {
  chunks: readonly Chunk[] = [];
  private waiting: Chunk[] = [];

  get hasWaiting(): boolean {
    return this.waiting.length > 0;
  }

  /** With those that wait. */
  get all(): Chunk[] {
    return [...this.chunks, ...this.waiting];
  }

  offer(chunk: Chunk): void {
    const isKnown = this.all.some(({ text }) => text.includes(chunk.text));
    if (isKnown || isBlank(chunk.text)) return;
    this.waiting = [...this.waiting.filter((other) => !overlaps(other, chunk)), chunk].slice(-maxWaiting);
  }

  /** Lets in those that wait, each in the place of any older text of its lines. */
  async admit(tokens: number, count: CountTokens): Promise<void> {
    const { chunks, waiting } = this;
    const newestFirst = [
      ...chunks.filter((old) => !waiting.some((chunk) => overlaps(chunk, old))),
      ...waiting,
    ].reverse();
    const counts = await count(newestFirst.map(({ path, text }) => `// ${path}\n${text}\n`));
    // What was forgotten meanwhile must not come back.
    if (this.chunks !== chunks) return;
    this.chunks = newestFirst.slice(0, howManyFit(counts, tokens)).reverse();
    this.waiting = this.waiting.filter((chunk) => !waiting.includes(chunk));
  }

  forget(isGone: (chunk: Chunk) => boolean): void {
    this.chunks = this.chunks.filter((chunk) => !isGone(chunk));
    this.waiting = this.waiting.filter((chunk) => !isGone(chunk));
  }
}
