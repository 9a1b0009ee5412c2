import { posix } from 'node:path';
import * as vscode from 'vscode';
import { DisposableStore } from '../../../base/disposable';
import { Emitter } from '../../../base/emitter';
import type { Code } from '../../../chat/panel/controller';
import type { Turn } from '../../../chat/turn';
import { applyCode, differenceOf, type Focus } from '../../../edits/apply-code';
import { UsageError } from '../../../errors/usage-error';
import { allTabs, nameOf, proposalScheme } from '../current-editor';
import { openAsNewFile } from './insert-code';
import { pickTarget } from './target-picker';

interface Proposal {
  /** Of the diff's right side. */
  uri: vscode.Uri;
  document: vscode.TextDocument;
  code: string;
  focus: Focus;
}

/** Shows a reply's code as a change in the diff editor. The file stays as it is until the change is accepted. */
export class Proposals extends DisposableStore implements vscode.TextDocumentContentProvider {
  readonly changed = new Emitter();
  private readonly edited = this.register(new vscode.EventEmitter<vscode.Uri>());
  readonly onDidChange = this.edited.event;
  private pending: Proposal | undefined;
  private count = 0;

  constructor() {
    super();
    this.register(vscode.workspace.registerTextDocumentContentProvider(proposalScheme, this));
    // The editor restores such a diff, though its proposal ended with the window.
    void vscode.window.tabGroups.close(allTabs().filter((tab) => rightSideOf(tab)?.scheme === proposalScheme));
    // So that what is accepted is what the diff shows, though the file is edited meanwhile.
    this.register(
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document === this.pending?.document) this.edited.fire(this.pending.uri);
      }),
    );
    this.register(
      vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
        const { pending } = this;
        if (pending && closed.some((tab) => shows(tab, pending)) && tabsOf(pending).length === 0) this.hold(undefined);
      }),
    );
  }

  get pendingName(): string | undefined {
    return this.pending && posix.basename(this.pending.document.uri.path);
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return uri.toString() === this.pending?.uri.toString() ? textOf(this.pending) : '';
  }

  /** The code is from the last of `turns`. */
  async propose(code: Code, turns: readonly Turn[]): Promise<void> {
    await this.discard();
    const target = await pickTarget(turns);
    if (target === 'none') return openAsNewFile(code);
    if (!target) return;

    const { document, focus } = target;
    // The name gives it the file's language.
    const name = posix.basename(document.uri.path);
    const uri = vscode.Uri.from({ scheme: proposalScheme, path: `/${++this.count}/${name}` });
    const proposal = { uri, document, code: code.code, focus };
    if (textOf(proposal) === document.getText()) throw new UsageError(`${nameOf(document.uri)} already has this code.`);
    this.hold(proposal);
    // As a preview, it would take the place of the file's own tab.
    const options: vscode.TextDocumentShowOptions = { preview: false };
    await vscode.commands.executeCommand('vscode.diff', document.uri, uri, `${name} (Proposed Change)`, options);
    // A second click may have discarded it before it had a tab to close.
    if (this.pending !== proposal) await vscode.window.tabGroups.close(tabsOf(proposal));
  }

  /** As one edit, which one undo takes back. */
  async accept(): Promise<void> {
    const { pending } = this;
    if (!pending) throw new UsageError('No change is waiting. Choose Apply on a block of code in the chat.');
    const { document } = pending;
    // At once, since a second click would apply it twice.
    this.hold(undefined);
    const editor = await vscode.window.showTextDocument(document, { preview: false });
    const { start, end, text } = differenceOf(document.getText(), textOf(pending));
    const range = new vscode.Range(document.positionAt(start), document.positionAt(end));
    const isApplied = await editor.edit((edit) => edit.replace(range, text));
    await vscode.window.tabGroups.close(tabsOf(pending));
    if (!isApplied) throw new UsageError(`${nameOf(document.uri)} cannot be edited. Copy the code instead.`);
    editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  }

  async discard(): Promise<void> {
    const { pending } = this;
    if (!pending) return;
    this.hold(undefined);
    await vscode.window.tabGroups.close(tabsOf(pending));
  }

  private hold(proposal: Proposal | undefined): void {
    this.pending = proposal;
    this.changed.emit();
  }
}

function textOf({ document, code, focus }: Proposal): string {
  return applyCode(document.getText(), code, focus, document.eol === vscode.EndOfLine.CRLF ? '\r\n' : '\n');
}

const tabsOf = (proposal: Proposal): vscode.Tab[] => allTabs().filter((tab) => shows(tab, proposal));

const shows = (tab: vscode.Tab, { uri }: Proposal): boolean => rightSideOf(tab)?.toString() === uri.toString();

function rightSideOf({ input }: vscode.Tab): vscode.Uri | undefined {
  return input instanceof vscode.TabInputTextDiff ? input.modified : undefined;
}
