import * as vscode from 'vscode';
import { DisposableStore } from '../base/disposable';
import { Emitter } from '../base/emitter';
import { localFiles, refuseLargeIgnoreFile, type Files } from '../privacy/files';
import { ownIgnoreFile } from '../privacy/ignore-rules';
import { Privacy } from '../privacy/privacy';
import { holdsPrivateKey, isSecretPath, secretReason } from '../privacy/secrets';

/** A key's first line and the start of its second are within this distance of an edit that completes them. */
const keyHeaderLength = 128;

/** The privacy rules, applied to the editor's files and kept up to date. */
export class WorkspacePrivacy extends DisposableStore {
  /** A file that was allowed may now be excluded. */
  readonly changed = new Emitter();
  private readonly byFileSystem = new Map<string, Privacy>();
  /** A long document is searched once, and after that only where it changes. */
  private readonly holdsKey = new WeakMap<vscode.TextDocument, boolean>();

  constructor() {
    super();
    const watcher = this.register(vscode.workspace.createFileSystemWatcher(`**/{.gitignore,${ownIgnoreFile}}`));
    for (const event of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete]) {
      this.register(event(() => this.reread()));
    }
    // The watcher sees nothing outside the workspace, nor git's own folder.
    this.register(vscode.window.onDidChangeWindowState(({ focused }) => focused && this.reread()));
    this.register(
      vscode.workspace.onDidSaveTextDocument(
        ({ uri }) => /(ignore|exclude)(_global)?$/.test(uri.path) && this.reread(),
      ),
    );
    this.register(vscode.workspace.onDidChangeTextDocument((event) => this.noteEdit(event)));
  }

  /** Why no model may read this document, in a sentence. */
  async exclusionOf(document: vscode.TextDocument): Promise<string | undefined> {
    const holdsKey = this.holdsKey.get(document) ?? holdsPrivateKey(document.getText());
    this.holdsKey.set(document, holdsKey);
    return holdsKey || document.languageId === 'dotenv' ? secretReason : this.exclusionOfFile(document.uri);
  }

  /** The same, by the path alone. */
  async exclusionOfFile(given: vscode.Uri): Promise<string | undefined> {
    const uri = fileOf(given);
    if (!uri.path.startsWith('/')) return isSecretPath(uri.path) ? secretReason : undefined;

    const isLocal = uri.scheme === 'file';
    const key = isLocal ? '' : uri.with({ path: '/' }).toString();
    const privacy =
      this.byFileSystem.get(key) ?? new Privacy(isLocal ? localFiles : virtualFiles(uri), () => this.reread());
    this.byFileSystem.set(key, privacy);
    return privacy.exclusionOf(isLocal ? uri.fsPath : uri.path);
  }

  private reread(): void {
    this.byFileSystem.clear();
    this.changed.emit();
  }

  private noteEdit({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    const heldKey = this.holdsKey.get(document);
    if (heldKey === undefined || contentChanges.length === 0) return;
    // Changes come last first, so each is moved by those after it in the list.
    let shift = 0;
    const addsKey = contentChanges.toReversed().some(({ rangeOffset, rangeLength, text }) => {
      const start = document.positionAt(rangeOffset + shift - keyHeaderLength);
      const end = document.positionAt(rangeOffset + shift + text.length + keyHeaderLength);
      shift += text.length - rangeLength;
      return holdsPrivateKey(document.getText(new vscode.Range(start, end)));
    });
    const mayLoseKey = heldKey && contentChanges.some(({ rangeLength }) => rangeLength > 0);
    if (mayLoseKey || addsKey) this.holdsKey.delete(document);
    if (!heldKey && addsKey) this.changed.emit();
  }
}

/** The file that a document shows, or that it will be saved as. */
export function fileOf(uri: vscode.Uri): vscode.Uri {
  if (uri.scheme === 'vscode-notebook-cell') {
    const notebook = vscode.workspace.notebookDocuments.find((open) => open.uri.path === uri.path);
    return fileOf(notebook?.uri ?? vscode.Uri.file(uri.path));
  }
  const isOnDisk = ['untitled', 'git'].includes(uri.scheme) && uri.path.startsWith('/');
  return isOnDisk ? vscode.Uri.file(uri.path) : uri;
}

function virtualFiles(base: vscode.Uri): Files {
  const { fs } = vscode.workspace;
  // Above its root, a provider may answer with any error.
  const stat = async (path: string): Promise<vscode.FileStat | undefined> =>
    fs.stat(base.with({ path })).then(undefined, () => undefined);
  return {
    async read(path) {
      const stats = await stat(path);
      if (!stats || !(stats.type & vscode.FileType.File)) return undefined;
      refuseLargeIgnoreFile(path, stats.size);
      return fs.readFile(base.with({ path }));
    },
    exists: async (path) => (await stat(path)) !== undefined,
  };
}
