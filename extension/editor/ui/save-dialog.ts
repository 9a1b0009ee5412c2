import { homedir } from 'node:os';
import * as vscode from 'vscode';

interface Suggestion {
  /** The dialog's. */
  title: string;
  /** Any text. It may be someone else's, and must not lead to another folder. */
  name: string;
  ending: string;
}

/** Asks the user for a file and writes it. Does nothing if they cancel. */
export async function saveAs({ title, name, ending }: Suggestion, text: string): Promise<void> {
  const fileName = name.replace(/[^\p{L}\p{N}._-]+/gu, '-') + ending;
  const uri = await vscode.window.showSaveDialog({
    title,
    defaultUri: vscode.Uri.joinPath(startingFolder(), fileName),
  });
  if (uri) await vscode.workspace.fs.writeFile(uri, Buffer.from(text));
}

export const startingFolder = (): vscode.Uri =>
  vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(homedir());
