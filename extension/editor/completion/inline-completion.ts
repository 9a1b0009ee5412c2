import * as vscode from 'vscode';
import type { Source } from '../../completion/complete';
import { Owner } from '../owner';
import { readModelChoice } from '../settings';
import { isCompletionEnabled } from './settings';
import type { Suggester } from './suggester';

/** Documents that people write code in, as opposed to output, diffs and input boxes. */
const schemes = ['file', 'untitled', 'vscode-remote', 'vscode-vfs', 'vscode-notebook-cell', 'vscode-userdata'];

/** Offers the suggester's text as ghost text. */
export class InlineCompletion extends Owner implements vscode.InlineCompletionItemProvider {
  constructor(private readonly suggester: Suggester) {
    super();
    const selector = schemes.map((scheme) => ({ scheme }));
    this.register(vscode.languages.registerInlineCompletionItemProvider(selector, this));
    this.register(vscode.window.onDidChangeActiveTextEditor(() => suggester.forget()));
  }

  async provideInlineCompletionItems(
    document: vscode.TextDocument,
    position: vscode.Position,
    { triggerKind, selectedCompletionInfo }: vscode.InlineCompletionContext,
    token: vscode.CancellationToken,
  ): Promise<vscode.InlineCompletionItem[]> {
    const isInvoked = triggerKind === vscode.InlineCompletionTriggerKind.Invoke;
    const choice = readModelChoice('completion');
    if (choice.kind !== 'chosen' || !(isInvoked || isCompletionEnabled(document))) return [];

    // While the suggestion list is open, VS Code shows only ghost text that extends its selected item.
    const selected = selectedCompletionInfo ?? { range: new vscode.Range(position, position), text: '' };
    const stale = new AbortController();
    const cancellation = token.onCancellationRequested(() => stale.abort());
    const text = await this.suggester.suggest({
      config: choice.config,
      readSource: () => sourceAfter(selected, document),
      isInvoked,
      signal: stale.signal,
    });
    cancellation.dispose();
    return text === '' ? [] : [new vscode.InlineCompletionItem(selected.text + text, selected.range)];
  }
}

/** The document as it would be with `edit` made, and the cursor at the end of it. */
function sourceAfter(edit: vscode.SelectedCompletionInfo, document: vscode.TextDocument): Source {
  const text = document.getText();
  const before = text.slice(0, document.offsetAt(edit.range.start)) + edit.text;
  return {
    path: document.uri.path,
    text: before + text.slice(document.offsetAt(edit.range.end)),
    offset: before.length,
  };
}
