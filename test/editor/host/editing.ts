import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { eventually } from '../eventually';

const { executeCommand } = vscode.commands;

export const model = process.env.SHARDSCOPE_TEST_MODEL;

export async function configure(values: Record<string, unknown>): Promise<void> {
  for (const [name, value] of Object.entries(values)) {
    await vscode.workspace.getConfiguration('shardscope').update(name, value, vscode.ConfigurationTarget.Global);
  }
}

export async function writeWorkspaceFile(path: string, content: string | Uint8Array): Promise<vscode.Uri> {
  const uri = vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, path);
  await vscode.workspace.fs.writeFile(uri, Buffer.from(content));
  return uri;
}

/** Shows Python with the cursor at its ▮, or else at its end. It is unsaved unless it has a path. */
export async function show(marked: string, path?: string): Promise<vscode.TextDocument> {
  const content = marked.replace('▮', '');
  const document = await (path
    ? vscode.workspace.openTextDocument(await writeWorkspaceFile(path, content))
    : vscode.workspace.openTextDocument({ language: 'python', content }));
  const cursor = document.positionAt(`${marked}▮`.indexOf('▮'));
  await vscode.window.showTextDocument(document, { selection: new vscode.Range(cursor, cursor), preview: false });
  return document;
}

/** Repeats one of VS Code's `editor.action.inlineSuggest` commands until it changes the text, and gives the new text. */
export function accept(document: vscode.TextDocument, command = 'commit'): Promise<string> {
  const before = document.getText();
  return eventually(async () => {
    await executeCommand(`editor.action.inlineSuggest.${command}`);
    assert.notEqual(document.getText(), before);
    return document.getText();
  });
}

export async function closeEditors(): Promise<void> {
  while (vscode.window.tabGroups.all.some(({ tabs }) => tabs.length > 0)) {
    await executeCommand('workbench.action.revertAndCloseActiveEditor');
  }
}
