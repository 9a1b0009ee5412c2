import * as vscode from 'vscode';
import { DisposableStore } from '../../base/disposable';
import { overtaken, type Request } from '../../completion/completer';
import { afterReplacing } from '../../completion/document';
import type { Fit } from '../../completion/rest-of-line';
import type { WorkspacePrivacy } from '../workspace-privacy';
import { codeSchemes, isCode, viewOf } from './documents';
import { definitionsIn } from './find-definitions';
import type { CompletionSettings } from './settings';
import type { Snooze } from './snooze';
import type { Suggester } from './suggester';
import type { Trail } from './trail';

interface Parts {
  suggester: Suggester;
  settings: CompletionSettings;
  privacy: WorkspacePrivacy;
  trail: Trail;
  snooze: Snooze;
}

/** Tells the suggester of keystrokes and moves in the documents that it may read, and offers its text as ghost text. */
export class InlineCompletion extends DisposableStore implements vscode.InlineCompletionItemProvider {
  constructor(private readonly parts: Parts) {
    super();
    const selector = codeSchemes().map((scheme) => ({ scheme }));
    this.register(vscode.languages.registerInlineCompletionItemProvider(selector, this));
    this.register(vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => this.noteMove(textEditor)));
    const lookAgain = async (): Promise<void> => {
      // The reason was about another file, or other rules.
      parts.suggester.explain(null);
      if (vscode.window.activeTextEditor) await this.noteMove(vscode.window.activeTextEditor);
    };
    this.register(vscode.window.onDidChangeActiveTextEditor(lookAgain));
    for (const { changed } of [parts.settings, parts.privacy, parts.snooze]) {
      this.register(
        changed.listen(() => {
          parts.suggester.reset();
          void lookAgain();
        }),
      );
    }
  }

  async provideInlineCompletionItems(
    document: vscode.TextDocument,
    position: vscode.Position,
    { triggerKind, selectedCompletionInfo: selected }: vscode.InlineCompletionContext,
    token: vscode.CancellationToken,
  ): Promise<vscode.InlineCompletionItem[]> {
    const { suggester, settings } = this.parts;
    const { wanted } = settings;
    const isInvoked = triggerKind === vscode.InlineCompletionTriggerKind.Invoke;
    if (!wanted || !(isInvoked || this.isAutomatic(document)) || selected?.text.includes('\n')) return [];
    if (!(await this.mayRead(document)) || token.isCancellationRequested) return [];

    const request = this.requestAt(document, position);
    // While the suggestion list is open, VS Code shows only ghost text that extends its selected item.
    const cursor = selected
      ? afterReplacing(request.cursor, selected.range.start.character, selected.range.end.character, selected.text)
      : request.cursor;
    const stale = new AbortController();
    const cancellation = token.onCancellationRequested(() => stale.abort(overtaken));
    const fits = await suggester.suggest(wanted, { ...request, cursor, isInvoked, signal: stale.signal });
    cancellation.dispose();
    if (stale.signal.aborted) return [];
    return fits.map((fit) =>
      selected
        ? new vscode.InlineCompletionItem(selected.text + fit.text, selected.range)
        : itemAt(document, position, fit),
    );
  }

  private async noteMove(editor: vscode.TextEditor): Promise<void> {
    const { suggester, settings } = this.parts;
    const { document, selection } = editor;
    const { wanted } = settings;
    if (!wanted || editor !== vscode.window.activeTextEditor || !isCode(document)) return;
    if (!selection.isEmpty || !this.isAutomatic(document) || !(await this.mayRead(document))) return;
    if (editor.selection.isEqual(selection)) suggester.noteMove(wanted, this.requestAt(document, selection.active));
  }

  private isAutomatic(document: vscode.TextDocument): boolean {
    return !this.parts.snooze.until && this.parts.settings.of(document).isEnabled;
  }

  private async mayRead(document: vscode.TextDocument): Promise<boolean> {
    const { suggester, trail } = this.parts;
    const exclusion = await trail.exclusionOf(document);
    if (exclusion) suggester.explain(exclusion);
    return !exclusion;
  }

  private requestAt(document: vscode.TextDocument, { line, character }: vscode.Position): Request {
    return {
      cursor: { document: viewOf(document), line, character },
      timeBudgetMs: this.parts.settings.of(document).timeBudgetMs,
      findDefinitions: definitionsIn(document, this.parts.privacy),
    };
  }
}

function itemAt(document: vscode.TextDocument, position: vscode.Position, fit: Fit): vscode.InlineCompletionItem {
  if (fit.restOfLine === undefined)
    return new vscode.InlineCompletionItem(fit.text, new vscode.Range(position, position));
  const lineEnd = position.with({ character: document.lineAt(position).text.trimEnd().length });
  return new vscode.InlineCompletionItem(fit.restOfLine, new vscode.Range(position, lineEnd));
}
