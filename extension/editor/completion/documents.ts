import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { Document } from '../../completion/document';
import { fileOf } from '../workspace-privacy';

/** Documents that people write code in, as opposed to output, diffs and input boxes. */
const schemes = ['file', 'untitled', 'vscode-remote', 'vscode-vfs', 'vscode-notebook-cell', 'vscode-userdata'];

/** A virtual workspace may have any scheme. */
export const codeSchemes = (): string[] => [
  ...new Set([...schemes, ...(vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.scheme)]),
];

export const isCode = ({ uri }: vscode.TextDocument): boolean => codeSchemes().includes(uri.scheme);

/** A view that copies no text. Of a file outside the workspace, the model learns only the name. */
export function viewOf(document: vscode.TextDocument): Document {
  const file = fileOf(document.uri);
  const folder = vscode.workspace.getWorkspaceFolder(file);
  return {
    id: document.uri.toString(),
    path: folder ? vscode.workspace.asRelativePath(file, false) : posix.basename(file.path),
    repository: folder?.name ?? 'workspace',
    lineEnding: document.eol === vscode.EndOfLine.CRLF ? '\r\n' : '\n',
    get lineCount() {
      return document.lineCount;
    },
    line: (index) => (index >= 0 && index < document.lineCount ? document.lineAt(index).text : ''),
  };
}
