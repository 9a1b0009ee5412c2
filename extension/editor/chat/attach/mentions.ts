import * as vscode from 'vscode';
import { resolvePath, suggestPaths } from '../../../chat/file-names';
import type { FileSuggestion } from '../../../protocol/chat-view';
import type { WorkspacePrivacy } from '../../workspace-privacy';
import { nameOf } from '../current-editor';
import type { ReadMention } from '../message-box';
import type { AttachmentReader } from './attachment-reader';

const maxFiles = 50_000;
/** Long enough to type a name. Listing again costs less than watching every file all day. */
const freshMilliseconds = 10_000;

/** The files that `@name` can stand for: those of the workspace, and those that are open. */
export class Mentions {
  private listing: { time: number; files: Thenable<Files> } | undefined;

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
    const files = await this.list();
    return files.get(resolvePath([...files.keys()], name) ?? '');
  }

  /** The open ones first. */
  private async list(): Promise<Map<string, vscode.Uri>> {
    if (!this.listing || Date.now() - this.listing.time > freshMilliseconds) {
      const files = vscode.workspace.findFiles('**/*', excludedFromSearch(), maxFiles).then(shortestFirst);
      this.listing = { time: Date.now(), files };
    }
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    const open = tabs.flatMap(({ input }) => (input instanceof vscode.TabInputText ? [input.uri] : []));
    return new Map([...byName(open), ...(await this.listing.files)]);
  }
}

type Files = [name: string, uri: vscode.Uri][];

const byName = (uris: vscode.Uri[]): Files => uris.map((uri) => [nameOf(uri), uri]);

const shortestFirst = (uris: vscode.Uri[]): Files => byName(uris).sort(([one], [other]) => one.length - other.length);

/** Also finds a file that searches skip, or that is too new to be listed, but none outside the workspace. */
async function findByPath(path: string): Promise<vscode.Uri | undefined> {
  if (path.split(/[\\/]/).includes('..')) return undefined;
  for (const folder of vscode.workspace.workspaceFolders ?? []) {
    const uri = vscode.Uri.joinPath(folder.uri, path);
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
