import { execFileSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { randomInt } from 'd3';
import { documentOf, type Cursor } from '../../../extension/completion/document';
import { indentOf } from '../../../extension/completion/place';

/** Some lines of a real file, which are taken out and written again. */
export interface Site {
  lines: string[];
  /** The document with `typed` in the place of these lines, and the cursor after it. */
  cursorAfter: (typed: string) => Cursor;
}

export type Random = () => number;

/** Keys that are typed without looking up, each as the text that there is after it, and the time since the key before. */
export type Burst = { typed: string; gapMs: number }[];

const languages = ['cpp', 'py', 'ts'];
const maxBurstKeys = 8;
const slipChance = 0.03;

/** Runs of `length` lines, mostly code, from the files that git tracks in `repository`, in each language by turns. */
export async function chooseSites(repository: string, count: number, length: number, random: Random): Promise<Site[]> {
  const files = execFileSync('git', ['-C', repository, 'ls-files', '-z'], { maxBuffer: Infinity })
    .toString()
    .split('\0');
  const groups = languages.map((extension) => files.filter((file) => file.endsWith(`.${extension}`)));
  const present = groups.filter((group) => group.length > 0);
  const pick = <Item>(items: Item[]): Item | undefined => items[Math.floor(random() * items.length)];
  const sites: Site[] = [];
  for (let tries = 0; sites.length < count; tries++) {
    const path = pick(present[sites.length % present.length] ?? []);
    if (!path || tries > 1000 * count) throw new Error(`${repository} has too little code in ${languages.join(', ')}.`);
    const all = (await readFile(join(repository, path), 'utf8')).split(/\r?\n/);
    const start = Math.floor(random() * (all.length - length));
    const lines = all.slice(start, start + length);
    if (start < 40 || !isCode(lines[0] ?? '') || lines.filter(isCode).length <= length / 2) continue;
    sites.push({
      lines,
      cursorAfter(typed) {
        const upToCursor = [...all.slice(0, start), ...typed.split('\n')];
        const text = [...upToCursor, ...all.slice(start + length)].join('\n');
        const document = documentOf(text, { id: path, path, repository: basename(repository) });
        return { document, line: upToCursor.length - 1, character: upToCursor.at(-1)?.length ?? 0 };
      },
    });
  }
  return sites;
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
