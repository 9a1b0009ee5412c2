import * as vscode from 'vscode';
import type { Code } from '../../../chat/panel/controller';
import { UsageError } from '../../../errors/usage-error';
import { currentEditor, nameOf } from '../current-editor';

/** What fences call a language, where that is not the editor's name for it. */
const languageIds: Record<string, string> = {
  js: 'javascript',
  jsx: 'javascriptreact',
  ts: 'typescript',
  tsx: 'typescriptreact',
  py: 'python',
  rs: 'rust',
  'c++': 'cpp',
  cs: 'csharp',
  sh: 'shellscript',
  bash: 'shellscript',
  yml: 'yaml',
};

/** Puts code at the cursor, or in the place of the selection. With no editor, it becomes a new file. */
export async function insertCode(code: Code): Promise<void> {
  const current = currentEditor();
  if (!current) return openAsNewFile(code);
  const editor = await vscode.window.showTextDocument(current.document, current.viewColumn);
  // As a snippet it takes the line's indentation. `appendText` keeps `$` and `}` from meaning anything.
  if (!(await editor.insertSnippet(new vscode.SnippetString().appendText(code.code)))) {
    throw new UsageError(`${nameOf(editor.document.uri)} cannot be edited. Copy the code instead.`);
  }
}

export async function openAsNewFile({ code, language }: Code): Promise<void> {
  const name = language.toLowerCase();
  const id = (await vscode.languages.getLanguages()).find((known) => known === name || known === languageIds[name]);
  await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content: `${code}\n`, language: id }));
}
