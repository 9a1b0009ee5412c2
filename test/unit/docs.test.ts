import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { root } from '../../scripts/lib/paths';
import { generatedFiles } from '../../scripts/lib/settings';

const pages = [
  'README.md',
  ...readdirSync(join(root, 'docs'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const read = (page: string) => readFileSync(join(root, page), 'utf8');
const prose = (page: string) => read(page).replace(/^```[^]*?^```/gm, '');
const anchorsOf = (page: string) =>
  [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

it('links only to pages and headings that exist, and the README to every page', () => {
  const broken = pages.flatMap((page) =>
    [
      ...prose(page)
        .replace(/`.*?`/g, '')
        .matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g),
    ].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      const isWhole = existsSync(join(root, target)) && (!anchor || anchorsOf(target).includes(anchor));
      return isWhole ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
  expect(pages.slice(1).filter((page) => !read('README.md').includes(`(${page})`))).toEqual([]);
});

it('names only files that exist, where it names them from the root', () => {
  const named = pages.flatMap(
    (page) => read(page).match(/(?<=`)(extension|native|webview|test|scripts)\/[\w./-]*(?=`)/g) ?? [],
  );
  expect(named.filter((path) => !existsSync(join(root, path)))).toEqual([]);
});

it('has the settings of the table of options in the manifest and on their page. If not: npm run generate', async () => {
  for (const [path, text] of Object.entries(await generatedFiles())) expect(read(path), path).toBe(text);
});
