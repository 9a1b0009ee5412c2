// What is written from the table of options: the manifest's settings, and the page that lists them.

import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { flagOf, type Option, type OptionName, optionNames, optionOf } from '../../extension/protocol/options/table';
import manifest from '../../package.json';
import { root } from './paths';

const groups = [...new Set(optionNames.map((name) => optionOf(name).group))];
const namesIn = (group: string): OptionName[] => optionNames.filter((name) => optionOf(name).group === group);
const keyOf = (name: OptionName): string => `shardscope.${name}`;

/** Their text, by their paths from the root. */
export async function generatedFiles(): Promise<Record<string, string>> {
  const style = await resolveConfig(join(root, 'README.md'));
  return {
    'package.json': `${JSON.stringify(withSettings(), null, 2)}\n`,
    'docs/guide/settings.md': await format(page(), { ...style, parser: 'markdown' }),
  };
}

function withSettings(): object {
  const configuration = groups.map((title, index) => ({
    title,
    order: index + 1,
    properties: Object.fromEntries(
      namesIn(title).map((name, order) => [keyOf(name), settingOf(optionOf(name), order)]),
    ),
  }));
  const restrictedConfigurations = optionNames.filter((name) => optionOf(name).workspace).map(keyOf);
  const untrustedWorkspaces = { ...manifest.capabilities.untrustedWorkspaces, restrictedConfigurations };
  return {
    ...manifest,
    capabilities: { ...manifest.capabilities, untrustedWorkspaces },
    contributes: { ...manifest.contributes, configuration },
  };
}

function settingOf(option: Option, order: number): object {
  const { type, workspace, link } = option;
  return {
    order: order + 1,
    ...type.setting,
    default: option.default ?? type.setting.default,
    scope: workspace === 'per language' ? 'language-overridable' : workspace ? 'window' : 'machine',
    markdownDescription: meaningOf(option) + (link ? ` [${link[0]}](command:shardscope.${link[1]}).` : ''),
    enumDescriptions: type.choices && Object.values(type.choices),
  };
}

const meaningOf = ({ description, ifUnset }: Option): string => description + (ifUnset ? ` If unset: ${ifUnset}.` : '');

function page(): string {
  const tables = groups.map((title) =>
    [`## ${title}\n`, '| Setting | Flag | Meaning |', '|-|-|-|', ...namesIn(title).map(rowOf)].join('\n'),
  );
  const commands = manifest.contributes.commands.map(
    ({ title, command }) => `| ${title} | \`${command.replace('shardscope.', '')}\` |`,
  );
  return `# Settings and commands

<!-- \`npm run generate\` writes this page from extension/protocol/options/table.ts. -->

Every setting starts with \`shardscope.\`, and takes effect at the next request. Its flag on the [command line](command-line.md) takes the same values. An empty value counts as unset.
A trusted workspace can set those marked †, and an untrusted one none. The rest belong to the machine.

${tables.join('\n\n')}

## Commands

| Title | Id, after \`shardscope.\` |
|-|-|
${commands.join('\n')}
`;
}

function rowOf(name: OptionName): string {
  const option = optionOf(name);
  const choices = Object.entries(option.type.choices ?? {}).map(([value, meaning]) => ` \`${value}\`: ${meaning}`);
  const preset = option.default === undefined ? '' : ` Default: \`${option.default}\`.`;
  const flag = option.belongsTo === 'editor' ? '' : `\`${flagOf(name)}\``;
  return `| \`${name}\`${option.workspace ? ' †' : ''} | ${flag} | ${meaningOf(option)}${choices.join('')}${preset} |`;
}
