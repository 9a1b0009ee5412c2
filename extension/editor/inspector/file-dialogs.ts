import { homedir } from 'node:os';
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { snapshotExtension } from '../../protocol/snapshot';
import type { FileDialogs, FileFormat } from './feed';
import type { ReadableFile } from './snapshot-file';

const formats: Record<FileFormat, { title: string; ending: string }> = {
  snapshot: { title: 'Save Snapshot', ending: snapshotExtension },
  svg: { title: 'Export as SVG', ending: '.svg' },
  dot: { title: 'Export as DOT', ending: '.dot' },
  perfetto: { title: 'Export as a Perfetto Trace', ending: '.trace.json' },
};

export const fileDialogs: FileDialogs = {
  async openSnapshot() {
    const [uri] =
      (await vscode.window.showOpenDialog({
        title: 'Compare with a Snapshot',
        defaultUri: startingFolder(),
        filters: { Snapshots: ['json'] },
      })) ?? [];
    return uri && fileAt(uri);
  },

  async save(format, model, text) {
    const { title, ending } = formats[format];
    // The name may come from a snapshot that someone else wrote, and must not lead to another folder.
    const name = model.replace(/[^\p{L}\p{N}._-]+/gu, '-') + ending;
    const uri = await vscode.window.showSaveDialog({ title, defaultUri: vscode.Uri.joinPath(startingFolder(), name) });
    if (uri) await vscode.workspace.fs.writeFile(uri, Buffer.from(text));
  },
};

export function fileAt(uri: vscode.Uri): ReadableFile {
  const { fs } = vscode.workspace;
  return { name: posix.basename(uri.path), size: async () => (await fs.stat(uri)).size, read: () => fs.readFile(uri) };
}

const startingFolder = (): vscode.Uri => vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(homedir());
