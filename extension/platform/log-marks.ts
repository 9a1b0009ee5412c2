// An engine may die without a word, so it logs as JSON what its clients will need in order to say why.

import type { ErrorData } from '../errors/catalogue';
import type { FileStamps } from './file-stamps';

interface Marks {
  /** Of all that is loaded. The latest line holds. */
  files: FileStamps;
  /** Each worker that it has connected to, since ggml does not say which one it has lost. */
  worker: { device: string };
  /** Why it is about to end. */
  stopped: ErrorData;
}

export const markedLine = <Mark extends keyof Marks>(mark: Mark, facts: Marks[Mark]): string =>
  `[${mark}] ${JSON.stringify(facts)}`;

export const isMarked = (line: string, mark: keyof Marks): boolean => line.startsWith(`[${mark}] {`);

/** In order. A line that was cut off is left out. */
export const readMarked = <Mark extends keyof Marks>(lines: string[], mark: Mark): Marks[Mark][] =>
  lines
    .filter((line) => isMarked(line, mark))
    .flatMap((line) => {
      try {
        return [JSON.parse(line.slice(line.indexOf('{'))) as Marks[Mark]];
      } catch {
        return [];
      }
    });
