import type { Cursor, Position } from './document';

/** Keys further apart than this are not a run of typing. */
const runMs = 400;
const maxPauseMs = 150;
/** The weight of the latest value in a running mean. */
const recency = 0.3;

interface Key extends Position {
  documentId: string;
  lineLength: number;
  time: number;
}

/** Decides how long a keystroke waits for the next one before the engine is asked. */
export class Pace {
  private latest: Key | undefined;
  private isDeleting = false;
  private gapMs = runMs;
  private firstTextMs = 0;

  noteKey({ document, line, character }: Cursor, time: number): void {
    const key = { documentId: document.id, line, character, lineLength: document.line(line).length, time };
    const { latest = { ...key, time: -Infinity } } = this;
    const gap = time - latest.time;
    this.gapMs = gap > runMs ? runMs : this.gapMs === runMs ? gap : mix(this.gapMs, gap);
    this.isDeleting = line === latest.line && character < latest.character && key.lineLength < latest.lineLength;
    this.latest = key;
  }

  forgetLatestKey(): void {
    this.latest = undefined;
  }

  wasLatestKeyAt({ document, line, character }: Cursor): boolean {
    return this.latest?.documentId === document.id && this.latest.line === line && this.latest.character === character;
  }

  /** How long the engine took to write the first text of an answer. */
  noteFirstText(milliseconds: number): void {
    this.firstTextMs = mix(this.firstTextMs, Math.min(milliseconds, runMs));
  }

  /**
   * A request costs little, since it can be cancelled and the next keys may agree with it. But if the next key is due
   * before any text is, it would only keep the engine busy, and so would one for each of a run of deletions.
   */
  get pauseMs(): number {
    if (this.isDeleting) return maxPauseMs;
    return this.gapMs < Math.min(this.firstTextMs, maxPauseMs) ? Math.min(1.25 * this.gapMs, maxPauseMs) : 0;
  }
}

const mix = (mean: number, latest: number): number => mean + recency * (latest - mean);
