import * as vscode from 'vscode';
import { problemsAttachment, type Problem } from '../../../chat/attachments';
import type { TextAttachment } from '../../../chat/turn';
import { InputError } from '../../../protocol/errors';
import type { WorkspacePrivacy } from '../../workspace-privacy';
import { nameOf } from '../current-editor';

/** The errors and warnings of the Problems view. A message may quote its file, so those of excluded files stay out. */
export async function workspaceProblems(privacy: WorkspacePrivacy): Promise<TextAttachment> {
  const problems: Problem[] = [];
  let isAnyExcluded = false;
  for (const [uri, diagnostics] of vscode.languages.getDiagnostics()) {
    const found = problemsOf(uri, diagnostics);
    if (found.length === 0) continue;
    const document = vscode.workspace.textDocuments.find((open) => open.uri.toString() === uri.toString());
    if (await (document ? privacy.exclusionOf(document) : privacy.exclusionOfFile(uri))) isAnyExcluded = true;
    else problems.push(...found);
  }
  if (problems.length > 0) return problemsAttachment(problems);
  throw new InputError(
    isAnyExcluded
      ? 'The only problems are in files that no model reads. To ask about one, run "Fix" in its editor.'
      : 'There are no errors or warnings to attach.',
  );
}

/** Those on some lines of a file, or in all of it. */
export function problemsIn(uri: vscode.Uri, lines: vscode.Range | undefined): TextAttachment | undefined {
  const isWithin = ({ range }: vscode.Diagnostic): boolean =>
    !lines || (range.start.line <= lines.end.line && range.end.line >= lines.start.line);
  const problems = problemsOf(uri, vscode.languages.getDiagnostics(uri).filter(isWithin));
  return problems.length > 0 ? problemsAttachment(problems) : undefined;
}

function problemsOf(uri: vscode.Uri, diagnostics: vscode.Diagnostic[]): Problem[] {
  return diagnostics
    .filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning)
    .map(({ range, severity, message }) => ({
      path: nameOf(uri),
      line: range.start.line + 1,
      severity: severity === vscode.DiagnosticSeverity.Error ? 'error' : 'warning',
      message,
    }));
}
