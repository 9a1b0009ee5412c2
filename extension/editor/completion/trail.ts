import * as vscode from 'vscode';
import { DisposableStore } from '../../base/disposable';
import { chunkAround, chunkOf, type Chunk, type Ring } from '../../completion/ring';
import type { WorkspacePrivacy } from '../workspace-privacy';
import { isCode, viewOf } from './documents';
import type { CompletionSettings } from './settings';

interface Place {
  document: vscode.TextDocument;
  line: number;
}

/** A shorter move stays within the text around the cursor. */
const jumpLines = 32;

/** Offers the ring the places that the user leaves, and takes back what may no longer be in a prompt. */
export class Trail extends DisposableStore {
  /** Until this resolves, the ring may hold text of a file that has just been excluded. */
  private checked: Promise<unknown> = Promise.resolve();
  private place = placeIn(vscode.window.activeTextEditor);

  constructor(
    private readonly ring: Ring,
    private readonly privacy: WorkspacePrivacy,
    private readonly settings: CompletionSettings,
  ) {
    super();
    const { window, workspace } = vscode;
    this.register(window.onDidChangeActiveTextEditor((editor) => this.moveTo(placeIn(editor))));
    this.register(window.onDidChangeTextEditorSelection(() => this.moveTo(placeIn(window.activeTextEditor))));
    this.register(workspace.onDidSaveTextDocument((document) => this.refresh(document)));
    // It may have been saved as a file that is excluded.
    this.register(workspace.onDidCloseTextDocument(({ uri, isUntitled }) => isUntitled && this.forgetUnder([uri])));
    this.register(workspace.onDidDeleteFiles(({ files }) => this.forgetUnder(files)));
    this.register(workspace.onDidRenameFiles(({ files }) => this.forgetUnder(files.map(({ oldUri }) => oldUri))));
    this.register(privacy.changed.listen(() => this.dropExcluded()));
  }

  /** The other editors in sight, for a user who has not been anywhere yet. */
  offerVisible(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const place = editor === vscode.window.activeTextEditor ? undefined : placeIn(editor);
      if (place) this.offer(place.document, () => chunkAround(viewOf(place.document), place.line));
    }
  }

  /** Why no prompt may be made for this document. When it resolves, that and the ring are both up to date. */
  async exclusionOf(document: vscode.TextDocument): Promise<string | undefined> {
    const { checked } = this;
    await checked;
    const exclusion = await this.privacy.exclusionOf(document);
    // The rules may have changed during either wait.
    return checked === this.checked ? exclusion : this.exclusionOf(document);
  }

  private moveTo(next: Place | undefined): void {
    const left = this.place;
    this.place = next;
    if (!left || (next?.document === left.document && Math.abs(next.line - left.line) < jumpLines)) return;
    this.offer(left.document, () => chunkAround(viewOf(left.document), left.line));
  }

  private offer(document: vscode.TextDocument, take: () => Chunk): void {
    if (!this.settings.wanted || !this.settings.of(document).isEnabled) return;
    // Together, so that the verdict is about this text: a key may have been deleted by the time of its turn.
    const [chunk, exclusion] = [take(), this.privacy.exclusionOf(document)];
    this.check(async () => {
      if (!(await exclusion) && !(document.isUntitled && document.isClosed)) this.ring.offer(chunk);
    });
  }

  /** Text that the user has taken out of a file leaves the prompt too. */
  private refresh(document: vscode.TextDocument): void {
    const own = this.ring.all.filter(({ documentId }) => documentId === document.uri.toString());
    if (own.length === 0) return;
    const text = document.getText().replaceAll('\r\n', '\n');
    const stale = own.filter((chunk) => !text.includes(chunk.text.trimEnd()));
    this.ring.forget((chunk) => stale.includes(chunk));
    for (const { firstLine, lastLine } of stale) {
      this.offer(document, () => chunkOf(viewOf(document), firstLine, lastLine));
    }
  }

  private forgetUnder(uris: readonly vscode.Uri[]): void {
    this.ring.forget(({ documentId }) => uris.some((uri) => `${documentId}/`.startsWith(`${uri.toString()}/`)));
  }

  private dropExcluded(): void {
    this.check(async () => {
      for (const id of new Set(this.ring.all.map(({ documentId }) => documentId))) {
        const open = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === id);
        const exclusion = await (open
          ? this.privacy.exclusionOf(open)
          : this.privacy.exclusionOfFile(vscode.Uri.parse(id)));
        if (exclusion) this.ring.forget(({ documentId }) => documentId === id);
      }
    });
  }

  /** In order, so that an offer under the old rules cannot come after the check under the new ones. */
  private check(work: () => Promise<void>): void {
    this.checked = this.checked.then(work).catch(() => this.ring.forget(() => true));
  }
}

function placeIn(editor: vscode.TextEditor | undefined): Place | undefined {
  return editor && isCode(editor.document)
    ? { document: editor.document, line: editor.selection.active.line }
    : undefined;
}
