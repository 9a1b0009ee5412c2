// The package's main file requires its parts in a way that a bundler cannot follow.
import { parse } from 'jsonc-parser/lib/esm/main.js';
import * as vscode from 'vscode';
import * as z from 'zod';
import { legacyHookDecode as decode } from '@exodus/bytes/encoding-lite.js';
import type { TokenColors } from '../../../protocol/token-kinds';
import { tokenColorsOf } from './token-colors';

const maxIncludes = 8;

const rulesSchema = z.array(z.unknown()).catch([]);
const themeSchema = z.object({ include: z.string().optional(), tokenColors: rulesSchema });
const customizationSchema = z.object({ textMateRules: rulesSchema }).catch({ textMateRules: [] });
const manifestSchema = z.object({
  contributes: z.object({
    themes: z.array(z.object({ id: z.string().optional(), label: z.string().optional(), path: z.string() })),
  }),
});

/**
 * A webview is given a theme's colours for everything but tokens, so these come from the theme's file. There are none
 * if that is on another machine, or not JSON.
 */
export async function readTokenColors(theme: string): Promise<TokenColors> {
  const file = findThemeFile(theme);
  const rules = file ? await readRules(file).catch(() => []) : [];
  return rules.length > 0 ? tokenColorsOf([...rules, ...readCustomRules(theme)]) : {};
}

function findThemeFile(theme: string): vscode.Uri | undefined {
  for (const { extensionUri, packageJSON } of vscode.extensions.all) {
    const { themes = [] } = manifestSchema.safeParse(packageJSON).data?.contributes ?? {};
    const found = themes.find(({ id, label }) => (id ?? label) === theme);
    if (found) return vscode.Uri.joinPath(extensionUri, found.path);
  }
  return undefined;
}

async function readRules(file: vscode.Uri, depth = 0): Promise<unknown[]> {
  const { include, tokenColors } = themeSchema.parse(parse(decode(await vscode.workspace.fs.readFile(file))));
  if (include === undefined || depth === maxIncludes) return tokenColors;
  return [...(await readRules(vscode.Uri.joinPath(file, '..', include), depth + 1)), ...tokenColors];
}

function readCustomRules(theme: string): unknown[] {
  const custom = vscode.workspace.getConfiguration('editor').get<Record<string, unknown>>('tokenColorCustomizations');
  return [custom, custom?.[`[${theme}]`]].flatMap((entry) => customizationSchema.parse(entry).textMateRules);
}
