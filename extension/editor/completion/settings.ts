import * as vscode from 'vscode';

const section = 'shardscope';

export function isCompletionEnabled(document?: vscode.TextDocument): boolean {
  return vscode.workspace.getConfiguration(section, document).get('completion.enabled', true);
}

/** Flips the value that is in force for the active file, in the place where that value is set. */
export async function toggleCompletion(): Promise<void> {
  const document = vscode.window.activeTextEditor?.document;
  const settings = vscode.workspace.getConfiguration(section, document);
  const values = settings.inspect<boolean>('completion.enabled');
  const { Global, Workspace, WorkspaceFolder } = vscode.ConfigurationTarget;
  const places = [
    { value: values?.workspaceFolderLanguageValue, target: WorkspaceFolder, isForLanguage: true },
    { value: values?.workspaceLanguageValue, target: Workspace, isForLanguage: true },
    { value: values?.globalLanguageValue, target: Global, isForLanguage: true },
    { value: values?.workspaceValue, target: Workspace, isForLanguage: false },
    { value: values?.workspaceFolderValue, target: WorkspaceFolder, isForLanguage: false },
  ];
  const place = places.find(({ value }) => value !== undefined) ?? { target: Global, isForLanguage: false };
  await settings.update('completion.enabled', !isCompletionEnabled(document), place.target, place.isForLanguage);
}

/** Flips the value for the active file's language alone. */
export async function toggleCompletionForLanguage(): Promise<void> {
  const document = vscode.window.activeTextEditor?.document;
  if (!document) throw new Error('No file is open. Open one in the language that you mean.');
  const settings = vscode.workspace.getConfiguration(section, document);
  const { Global, Workspace } = vscode.ConfigurationTarget;
  const target = settings.inspect('completion.enabled')?.workspaceLanguageValue === undefined ? Global : Workspace;
  await settings.update('completion.enabled', !isCompletionEnabled(document), target, true);
}
