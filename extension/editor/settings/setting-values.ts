import * as vscode from 'vscode';
import { type OptionName, optionOf } from '../../protocol/options/table';

export const section = 'shardscope';

type Layers = Omit<NonNullable<ReturnType<vscode.WorkspaceConfiguration['inspect']>>, 'key'>;

/**
 * A setting by its name after `shardscope.`. The manifest's scopes are not enough to keep a workspace out: VS Code
 * applies them to a key like `shardscope.model`, and lets `"shardscope": { "model": … }` through.
 */
export function readSetting(name: OptionName, document?: vscode.TextDocument): unknown {
  if (heedsWorkspace(name)) return vscode.workspace.getConfiguration(section, document).get(name);
  const { globalLanguageValue, globalValue, defaultValue } = layersOf(name, document);
  return globalLanguageValue ?? globalValue ?? defaultValue;
}

/** A setting's value in each place that counts. */
export function layersOf(name: OptionName, scope?: vscode.ConfigurationScope): Layers {
  const layers: Layers = vscode.workspace.getConfiguration(section, scope).inspect(name) ?? {};
  const { globalLanguageValue, globalValue, defaultValue, languageIds } = layers;
  return heedsWorkspace(name) ? layers : { globalLanguageValue, globalValue, defaultValue, languageIds };
}

const heedsWorkspace = (name: OptionName): boolean =>
  vscode.workspace.isTrusted && optionOf(name).workspace !== undefined;
