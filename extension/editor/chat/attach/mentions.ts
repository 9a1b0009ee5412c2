import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { resolvePath, suggestPaths } from '../../../chat/file-names';
import type { ReadMention } from '../../../chat/panel/message-box';
import type { FileSuggestion } from '../../../protocol/chat-view';
import type { WorkspacePrivacy } from '../../workspace-privacy';
import { allTabs, nameOf } from '../current-editor';
import type { AttachmentReader } from './attachment-reader';

const maxFiles = 50_000;
/** Long enough to type a name. Listing again costs less than watching every file all day. */
const freshMilliseconds = 10_000;

/** The files that `@name` can stand for: those of the workspace, and those that are open. */
export class Mentions {
  private listing: { time: number; found: Thenable<Listing> } | undefined;

  constructor(
    private readonly reader: AttachmentReader,
    private readonly privacy: WorkspacePrivacy,
  ) {}

  async suggest(typed: string): Promise<FileSuggestion[]> {
    const files = await this.list();
    const suggestions = suggestPaths([...files.keys()], typed).map(async (path) => {
      const uri = files.get(path);
      return { path, isExcluded: uri !== undefined && (await this.privacy.exclusionOfFile(uri)) !== undefined };
    });
    return Promise.all(suggestions);
  }

  async read(name: string): ReturnType<ReadMention> {
    const uri = (await findByPath(name)) ?? (await this.findByName(name));
    return uri ? ((await this.reader.files([uri]))[0] ?? 'declined') : 'unknown';
  }

  private async findByName(name: string): Promise<vscode.Uri | undefined> {
    // A pasted log or lock file can have thousands of `@`, and each would be a pass over the workspace.
    const fileName = posix.basename(name);
    const isOpen = openFiles().some(([path]) => posix.basename(path) === fileName);
    if (!isOpen && !(await this.listWorkspace()).fileNames.has(fileName)) return undefined;
    const files = await this.list();
    return files.get(resolvePath([...files.keys()], name) ?? '');
  }

  /** The open ones first. */
  private async list(): Promise<Map<string, vscode.Uri>> {
    return new Map([...openFiles(), ...(await this.listWorkspace()).files]);
  }

  private listWorkspace(): Thenable<Listing> {
    if (!this.listing || Date.now() - this.listing.time > freshMilliseconds) {
      const found = vscode.workspace.findFiles('**/*', excludedFromSearch(), maxFiles).then(listingOf);
      this.listing = { time: Date.now(), found };
    }
    return this.listing.found;
  }
}

type Files = [name: string, uri: vscode.Uri][];

interface Listing {
  /** The shortest paths first. */
  files: Files;
  /** Without their folders. */
  fileNames: Set<string>;
}

const byName = (uris: vscode.Uri[]): Files => uris.map((uri) => [nameOf(uri), uri]);

function listingOf(uris: vscode.Uri[]): Listing {
  const files = byName(uris).sort(([one], [other]) => one.length - other.length);
  return { files, fileNames: new Set(files.map(([path]) => posix.basename(path))) };
}

function openFiles(): Files {
  return byName(allTabs().flatMap(({ input }) => (input instanceof vscode.TabInputText ? [input.uri] : [])));
}

/** Also finds a file that searches skip, or that is too new to be listed, but none outside the workspace. */
async function findByPath(path: string): Promise<vscode.Uri | undefined> {
  if (path.split(/[\\/]/).includes('..')) return undefined;
  for (const folder of vscode.workspace.workspaceFolders ?? []) {
    const uri = vscode.Uri.joinPath(folder.uri, path);
    // The editor's own look takes a round trip to its window.
    if (uri.scheme === 'file' && !existsSync(uri.fsPath)) continue;
    const stats = await vscode.workspace.fs.stat(uri).then(undefined, () => undefined);
    if (stats && stats.type & vscode.FileType.File) return uri;
  }
  return undefined;
}

/** `findFiles` by itself does not heed `search.exclude`, and so would list `node_modules`. */
function excludedFromSearch(): string {
  const settings = vscode.workspace.getConfiguration();
  const patterns = { ...settings.get<object>('files.exclude'), ...settings.get<object>('search.exclude') };
  // Braces do not nest in a glob.
  const globs = Object.entries(patterns).filter(([glob, isOn]) => isOn === true && !glob.includes('{'));
  return `{${globs.map(([glob]) => glob).join(',')}}`;
}
