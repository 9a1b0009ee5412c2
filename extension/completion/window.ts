// The text on each side of a position, cut to a number of the model's tokens.

import { head, textAfter, textBefore, type Cursor } from './document';

export type CountTokens = (texts: string[]) => Promise<number[]>;

/** Code has three or four to a token, so this many are seldom too few. */
const unitsPerToken = 6;
const blockLength = 160;
/** What a new window leaves free for the lines that will be typed into it. */
const headroom = 1 / 5;

export interface WindowOrder {
  /** The most that it may have. */
  tokens: number;
  /** The most that it may have if the engine has to read it all. */
  unreadTokens: number;
  /** The window before this one, which the engine still has. */
  previous: string;
}

/** Starts where the previous one did for as long as that makes sense, which lets the engine reuse what it has read. */
export async function windowBefore(cursor: Cursor, order: WindowOrder, count: CountTokens): Promise<string> {
  const { tokens, unreadTokens, previous } = order;
  const text = textBefore(cursor, tokens * unitsPerToken);
  if (Buffer.byteLength(text) <= unreadTokens) return text;

  const start = previous === '' ? -1 : text.indexOf(previous.slice(0, blockLength));
  const kept = start < 0 ? '' : text.slice(start);
  const blocks = blocksOf(text).reverse();
  const [whole = 0, keptTokens = 0, ...counts] = await count([text, kept, ...blocks]);
  if (keptTokens <= tokens && keptTokens >= unreadTokens / 2) return kept;
  if (whole <= unreadTokens) return text;
  return blocks
    .slice(0, howManyFit(counts, Math.min(unreadTokens, tokens * (1 - headroom))))
    .reverse()
    .join('');
}

export async function windowAfter(cursor: Cursor, tokens: number, count: CountTokens): Promise<string> {
  const text = textAfter(cursor, tokens * unitsPerToken);
  if (Buffer.byteLength(text) <= tokens) return text;
  const blocks = blocksOf(text);
  return blocks.slice(0, howManyFit(await count(blocks), tokens)).join('');
}

export function howManyFit(counts: number[], tokens: number): number {
  let sum = 0;
  return counts.filter((count) => (sum += count) <= tokens).length;
}

/** Whole lines where they are short enough. A short text has short blocks, so that some of them fit. */
function blocksOf(text: string): string[] {
  const length = Math.min(blockLength, Math.max(2, text.length >> 5));
  const blocks: string[] = [];
  for (let rest = text; rest !== ''; rest = rest.slice(blocks.at(-1)?.length)) {
    const lines = rest.slice(0, rest.lastIndexOf('\n', length) + 1 || rest.indexOf('\n') + 1);
    blocks.push(lines !== '' && lines.length <= 3 * length ? lines : head(rest, length) || rest);
  }
  return blocks;
}
