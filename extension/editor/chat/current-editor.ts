import * as vscode from 'vscode';

/** Of the right side of the diff that Apply opens. */
export const proposalScheme = 'shardscope-proposal';

/** Editors that hold no file of the user's. A proposal may copy an excluded file, and has none of its rules. */
const ownSchemes = [proposalScheme, 'output', 'comment', 'vscode-scm', 'debug'];

/** The editor that the user means, which stays the active one while they are in the chat. */
export function currentEditor(): vscode.TextEditor | undefined {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  return [activeTextEditor, ...visibleTextEditors].find(
    (editor) => editor && !ownSchemes.includes(editor.document.uri.scheme),
  );
}

export const allTabs = (): vscode.Tab[] => vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs);

/** Within the workspace, and with its folder's name if there are several. */
export const nameOf = (uri: vscode.Uri): string => vscode.workspace.asRelativePath(uri);
