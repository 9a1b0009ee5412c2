import * as vscode from 'vscode';
import { listLocalModels, usableModel } from '../../models/local-models';
import { checkModelFile, type ModelHeader } from '../../models/model-file';
import { formatBytes } from '../../protocol/bytes';
import { runCommand } from '../commands';
import { readModelChoice, writeSetting } from '../settings';

interface Item extends vscode.QuickPickItem {
  run?: () => Thenable<unknown>;
}

export async function pickModel(): Promise<void> {
  const picked = await vscode.window.showQuickPick(listItems(), {
    title: 'Select Model',
    placeHolder: 'The GGUF model for chat and code completion',
    matchOnDetail: true,
  });
  await picked?.run?.();
}

async function listItems(): Promise<Item[]> {
  const choice = readModelChoice('chat');
  const current = choice.kind === 'chosen' ? await usableModel(choice.config.model) : undefined;
  const others = (await listLocalModels()).filter(({ path }) => path !== current?.path);
  return [
    ...(current ? [itemOf(current, 'check')] : []),
    ...others.map((model) => itemOf(model, 'blank')),
    { label: '', kind: vscode.QuickPickItemKind.Separator },
    { label: '$(folder-opened) Browse for a GGUF File…', alwaysShow: true, run: browse },
    {
      label: '$(cloud-download) Download Starter Model',
      description: 'a small one, from Hugging Face',
      alwaysShow: true,
      run: () => runCommand('downloadStarterModel'),
    },
  ];
}

function itemOf({ name, path, architecture, bytes, canChat, canFillIn }: ModelHeader, icon: string): Item {
  const traits = [formatBytes(bytes), architecture, canChat && 'chat', canFillIn && 'fill-in'];
  return {
    label: `$(${icon}) ${name}`,
    description: traits.filter(Boolean).join(' · '),
    detail: path,
    run: () => writeSetting('model', path),
  };
}

async function browse(): Promise<void> {
  const options = { title: 'Select Model', filters: { 'GGUF models': ['gguf'], 'All files': ['*'] } };
  const [file] = (await vscode.window.showOpenDialog(options)) ?? [];
  // Checked first, so that a wrong file leaves the working model selected.
  if (file) await writeSetting('model', (await checkModelFile(file.fsPath)).path);
}
