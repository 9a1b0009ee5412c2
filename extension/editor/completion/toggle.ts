import * as vscode from 'vscode';
import { layersOf, section } from '../settings/setting-values';
import { isCompletionEnabled } from './settings';

const name = 'completion.enabled';

/** A folder, a language, both or neither. */
type Scope = { uri?: vscode.Uri; languageId?: string };

/** Off is off everywhere. On is on for the active file, and leaves other languages and folders that are off. */
export async function toggleCompletion(): Promise<void> {
  const document = vscode.window.activeTextEditor?.document;
  const isOn = !isCompletionEnabled(document);
  const uris = isOn ? [document?.uri] : [undefined, ...(vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri)];
  for (const uri of uris) {
    const languageIds = isOn ? [document?.languageId ?? []].flat() : (inspect({ uri }).languageIds ?? []);
    for (const languageId of languageIds) await dropLanguageValues({ uri, languageId }, !isOn);
    await flipWorkspaceValues({ uri }, !isOn);
  }
  if (!isOn || !isCompletionEnabled(document)) await update({}, isOn, vscode.ConfigurationTarget.Global);
}

/** Leaves no value for the language if it would only repeat the general one, which it would then outlast. */
export async function toggleCompletionForLanguage(): Promise<void> {
  const document = vscode.window.activeTextEditor?.document;
  if (!document) throw new Error('No file is open. Open one in the language that you mean.');
  const isOn = !isCompletionEnabled(document);
  await dropLanguageValues(document, !isOn);
  if (isCompletionEnabled(document) !== isOn) await update(document, isOn, vscode.ConfigurationTarget.Global);
}

async function dropLanguageValues(scope: Scope, value: boolean): Promise<void> {
  const { Global, Workspace, WorkspaceFolder } = vscode.ConfigurationTarget;
  if (inspect(scope).globalLanguageValue === value) await update(scope, undefined, Global);
  if (inspect(scope).workspaceLanguageValue === value) await update(scope, undefined, Workspace);
  if (inspect(scope).workspaceFolderLanguageValue === value) await update(scope, undefined, WorkspaceFolder);
}

async function flipWorkspaceValues(scope: Scope, value: boolean): Promise<void> {
  const { Workspace, WorkspaceFolder } = vscode.ConfigurationTarget;
  if (inspect(scope).workspaceValue === value) await update(scope, !value, Workspace);
  if (inspect(scope).workspaceFolderValue === value) await update(scope, !value, WorkspaceFolder);
}

const inspect = (scope: Scope): ReturnType<typeof layersOf> => layersOf(name, toConfigurationScope(scope));

async function update(scope: Scope, value: boolean | undefined, target: vscode.ConfigurationTarget): Promise<void> {
  const settings = vscode.workspace.getConfiguration(section, toConfigurationScope(scope));
  await settings.update(name, value, target, scope.languageId !== undefined);
}

const toConfigurationScope = ({ uri, languageId }: Scope): vscode.ConfigurationScope | undefined =>
  languageId === undefined ? uri : { uri, languageId };
