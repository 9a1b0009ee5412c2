import { posix } from 'node:path';
import * as vscode from 'vscode';
import { snapshotExtension } from '../../protocol/snapshot';
import { saveAs, startingFolder } from '../save-dialog';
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

  save: (format, model, text) => saveAs({ ...formats[format], name: model }, text),
};

export function fileAt(uri: vscode.Uri): ReadableFile {
  const { fs } = vscode.workspace;
  return { name: posix.basename(uri.path), size: async () => (await fs.stat(uri)).size, read: () => fs.readFile(uri) };
}
