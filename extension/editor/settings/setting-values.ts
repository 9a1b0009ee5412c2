import * as vscode from 'vscode';

export const section = 'shardscope';

/** All that a workspace may set, once it is trusted. None names a file, a device or an address. */
const ofWorkspace = /^(context|cacheType|flashAttention|chat\..+|completion\.(enabled|contextTokens|timeBudget))$/;

type Layers = Omit<NonNullable<ReturnType<vscode.WorkspaceConfiguration['inspect']>>, 'key'>;

/**
 * A setting by its name after `shardscope.`. The manifest's scopes are not enough to keep a workspace out: VS Code
 * applies them to a key like `shardscope.model`, and lets `"shardscope": { "model": … }` through.
 */
export function readSetting(name: string, document?: vscode.TextDocument): unknown {
  if (heedsWorkspace(name)) return vscode.workspace.getConfiguration(section, document).get(name);
  const { globalLanguageValue, globalValue, defaultValue } = layersOf(name, document);
  return globalLanguageValue ?? globalValue ?? defaultValue;
}

/** A setting's value in each place that counts. */
export function layersOf(name: string, scope?: vscode.ConfigurationScope): Layers {
  const layers: Layers = vscode.workspace.getConfiguration(section, scope).inspect(name) ?? {};
  const { globalLanguageValue, globalValue, defaultValue, languageIds } = layers;
  return heedsWorkspace(name) ? layers : { globalLanguageValue, globalValue, defaultValue, languageIds };
}

const heedsWorkspace = (name: string): boolean => vscode.workspace.isTrusted && ofWorkspace.test(name);
