import { readdir, readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { randomInt } from 'd3';
import { documentOf, type Cursor, type Document } from '../../../extension/completion/document';
import { indentOf } from '../../../extension/completion/place';

/** Some lines of a real file, which are taken out and written again. */
export interface Site {
  lines: string[];
  /** The document with `typed` in the place of these lines, and the cursor after it. */
  cursorAfter: (typed: string) => Cursor;
}

/** The files of one language. */
export interface Source {
  folder: string;
  extension: string;
}

export type Random = () => number;

/** Keys that are typed without looking up, each as the text that there is after it, and the time since the key before. */
export type Burst = { typed: string; gapMs: number }[];

const maxBurstKeys = 8;
const slipChance = 0.03;

/** Runs of `length` lines, mostly code, from the files below `folder` that end in `.extension`. */
export async function chooseSites(
  { folder, extension }: Source,
  count: number,
  length: number,
  random: Random,
): Promise<Site[]> {
  const files = (await readdir(folder, { recursive: true })).filter((file) => file.endsWith(`.${extension}`)).sort();
  const sites: Site[] = [];
  for (let tries = 0; sites.length < count; tries++) {
    const path = files[Math.floor(random() * files.length)];
    if (!path || tries > 1000 * count) throw new Error(`${folder} has too little code in .${extension} files.`);
    const all = (await readFile(join(folder, path), 'utf8').catch(() => '')).split(/\r?\n/);
    const start = Math.floor(random() * (all.length - length));
    const lines = all.slice(start, start + length);
    if (start < 40 || !isCode(lines[0] ?? '') || lines.filter(isCode).length <= length / 2) continue;
    const file = { id: path, path, repository: basename(folder) };
    sites.push(siteOf(file, all.slice(0, start), lines, all.slice(start + length)));
  }
  return sites;
}

export function siteOf(
  file: Pick<Document, 'id' | 'path' | 'repository'>,
  above: string[],
  lines: string[],
  below: string[],
): Site {
  return {
    lines,
    cursorAfter(typed) {
      const upToCursor = [...above, ...typed.split('\n')];
      const document = documentOf([...upToCursor, ...below].join('\n'), file);
      return { document, line: upToCursor.length - 1, character: upToCursor.at(-1)?.length ?? 0 };
    },
  };
}

/** Neither a comment, nor a lone bracket, nor data. */
export const isCode = (line: string): boolean => /^\s*[a-z_].{7,80}$/i.test(line) && !/^\s*(import|from) /.test(line);

/** The editor indents a new line by itself, and a slip of the finger is taken back at once. */
export function burstsFor({ lines }: Site, random: Random): Burst[] {
  const states: string[] = [];
  let typed = '';
  for (const [index, line] of lines.entries()) {
    typed += (index > 0 ? '\n' : '') + indentOf(line);
    if (index > 0) states.push(typed);
    for (const character of line.trim()) {
      if (random() < slipChance) states.push(`${typed}q`, typed);
      states.push((typed += character));
    }
  }
  const between = randomInt.source(random);
  const bursts: Burst[] = [];
  while (states.length > 0) {
    const keys = states.splice(0, between(1, maxBurstKeys + 1)());
    bursts.push(
      keys.map((state, index) => ({ typed: state, gapMs: (index === 0 ? between(300, 900) : between(80, 200))() })),
    );
  }
  return bursts;
}
