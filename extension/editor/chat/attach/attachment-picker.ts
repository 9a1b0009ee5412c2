import * as vscode from 'vscode';
import type { Attachment } from '../../../chat/turn';
import { withoutIcons } from '../../ui/label-text';
import { startingFolder } from '../../ui/save-dialog';
import { currentEditor, nameOf } from '../current-editor';
import type { AttachmentReader } from './attachment-reader';

interface Choice extends vscode.QuickPickItem {
  read(): Promise<Attachment[]>;
}

/** Asks the user what to attach. */
export async function pickAttachments(reader: AttachmentReader): Promise<Attachment[]> {
  const choices: Choice[] = [];
  const editor = currentEditor();
  if (editor) {
    const { uri } = editor.document;
    const description = withoutIcons(nameOf(uri));
    if (!editor.selection.isEmpty) {
      choices.push({ label: '$(selection) Selection', description, read: () => reader.selection() });
    }
    choices.push({ label: '$(file-code) Current File', description, read: () => reader.files([uri]) });
  }
  choices.push(
    { label: '$(warning) Problems', description: 'Errors and warnings', read: () => reader.problems() },
    { label: '$(file-media) File or Image…', read: async () => reader.files(await pickFiles()) },
  );
  const placeHolder = 'What to attach. In a message, @ names a file';
  return (await vscode.window.showQuickPick(choices, { placeHolder }))?.read() ?? [];
}

async function pickFiles(): Promise<vscode.Uri[]> {
  const options = { title: 'Attach to Chat', openLabel: 'Attach', canSelectMany: true, defaultUri: startingFolder() };
  return (await vscode.window.showOpenDialog(options)) ?? [];
}
