import * as vscode from 'vscode';
import type { FindDefinitions } from '../../completion/definitions';
import { chunkOf } from '../../completion/ring';
import type { WorkspacePrivacy } from '../workspace-privacy';
import { viewOf } from './documents';

/** Some language servers tell only where the name is, and not where its definition ends. */
const assumedLines = 10;

/** Only those in the workspace: the model knows the standard libraries. */
export function definitionsIn(document: vscode.TextDocument, privacy: WorkspacePrivacy): FindDefinitions {
  return async ({ line, character }) => {
    const [found] = await vscode.commands.executeCommand<(vscode.Location | vscode.LocationLink)[]>(
      'vscode.executeDefinitionProvider',
      document.uri,
      new vscode.Position(line, character),
    );
    if (!found) return [];
    const [uri, { start, end }] = 'uri' in found ? [found.uri, found.range] : [found.targetUri, found.targetRange];
    if (!vscode.workspace.getWorkspaceFolder(uri) || (await privacy.exclusionOfFile(uri))) return [];
    const source = await vscode.workspace.openTextDocument(uri);
    if (await privacy.exclusionOf(source)) return [];
    const isOnlyName = 'uri' in found && start.line === end.line;
    return [chunkOf(viewOf(source), start.line, isOnlyName ? start.line + assumedLines : end.line)];
  };
}
