import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { format } from 'prettier';
import { expect, it } from 'vitest';
import manifest from '../../package.json';
import { root } from '../../scripts/lib/paths';

const pages = ['README.md', ...readdirSync(join(root, 'docs')).map((name) => `docs/${name}`)];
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

it('has every setting and command of the manifest on the page of settings', async () => {
  const { configuration, commands } = manifest.contributes;
  const ofWorkspace = manifest.capabilities.untrustedWorkspaces.restrictedConfigurations;
  const short = (key: string) => key.replace('shardscope.', '');
  const row = ([key, setting]) => {
    const text = setting.markdownDescription
      .replace(/ \[.*?\]\(command:.*?\)\./g, '')
      .replace(/`#shardscope\.(.*?)#`/g, '`$1`');
    const choices = setting.enum?.map((value, index) => ` \`${value}\`: ${setting.enumDescriptions[index]}`) ?? [];
    const preset = String(setting.default ?? '');
    return `| \`${short(key)}\`${ofWorkspace.includes(key) ? ' †' : ''} | ${preset && `\`${preset}\``} | ${text}${choices.join('')} |`;
  };
  const groups = configuration.map(
    ({ title, properties }) =>
      `## ${title}\n\n| Setting | Default | Meaning |\n|-|-|-|\n${Object.entries(properties).map(row).join('\n')}`,
  );
  const page = `# Settings and commands

<!-- Written from package.json by test/unit/docs.test.ts. To update it: UPDATE_SNAPSHOT=all npm test -- unit -->

All start with \`shardscope.\`. A setting takes effect at the next request, and takes the same values as [the command line](command-line.md#engine-options).
A trusted workspace can set those marked †, and an untrusted one none. The rest belong to the machine.

${groups.join('\n\n')}

## Commands

| Title | Id |\n|-|-|
${commands.map(({ title, command }) => `| ${title} | \`${short(command)}\` |`).join('\n')}
`;
  await expect(await format(page, { parser: 'markdown' })).toMatchFileSnapshot(join(root, 'docs/settings.md'));
});
