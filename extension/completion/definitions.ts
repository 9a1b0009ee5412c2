import { setTimeout as delay } from 'node:timers/promises';
import type { Cursor, Position } from './document';
import type { Chunk } from './ring';

/** Asks the language server. What the privacy rules exclude, it leaves out. */
export type FindDefinitions = (name: Position) => Promise<Chunk[]>;

const maxNames = 4;
const linesAbove = 2;
const deadlineMs = 300;

/** The definitions of the names nearest before the cursor that are found within the deadline, the nearest last. */
export async function definitionsNear(cursor: Cursor, find: FindDefinitions): Promise<Chunk[]> {
  const deadline = delay(deadlineMs, [], { ref: false });
  const found = namesBefore(cursor).map((name) => Promise.race([find(name).catch(() => []), deadline]));
  return (await Promise.all(found)).flat();
}

/** Of functions that are called and of types, whose definitions tell the most. */
function namesBefore({ document, line: cursorLine, character }: Cursor): Position[] {
  const names = new Map<string, Position>();
  for (let line = Math.max(0, cursorLine - linesAbove); line <= cursorLine; line++) {
    const text = document.line(line).slice(0, line === cursorLine ? character : undefined);
    const start = Math.max(0, text.length - 256);
    for (const { 0: name, index } of text.slice(start).matchAll(/(?<![\w$])(?:[A-Z][\w$]+|[a-z_$][\w$]+(?=[(.]))/g)) {
      names.delete(name);
      names.set(name, { line, character: start + index });
    }
  }
  return [...names.values()].slice(-maxNames);
}
