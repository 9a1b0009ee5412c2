import * as vscode from 'vscode';
import { findLocalModels } from '../../models/local-models';
import { checkModelFile, usableModel, type ModelHeader } from '../../models/model-file';
import { runCommand } from '../commands';
import { describeModel } from '../model-label';
import { readModelChoice, readModelFolders, writeSetting } from '../settings';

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
  const { models } = await findLocalModels(readModelFolders());
  const others = models.filter(({ path, drafts }) => path !== current?.path && drafts !== 'only');
  return [
    ...(current ? [itemOf(models.find(({ path }) => path === current.path) ?? current, 'check')] : []),
    ...others.map((model) => itemOf(model, 'blank')),
    { label: '', kind: vscode.QuickPickItemKind.Separator },
    { label: '$(folder-opened) Browse for a GGUF File…', alwaysShow: true, run: browse },
    { label: '$(cloud-download) Download Model…', alwaysShow: true, run: () => runCommand('downloadModel') },
    {
      label: '$(cloud-download) Download Starter Model',
      description: 'a small one, from Hugging Face',
      alwaysShow: true,
      run: () => runCommand('downloadStarterModel'),
    },
  ];
}

function itemOf(model: ModelHeader, icon: string): Item {
  return {
    label: `$(${icon}) ${model.name}`,
    description: describeModel(model),
    detail: model.path,
    run: () => writeSetting('model', model.path),
  };
}

async function browse(): Promise<void> {
  const options = { title: 'Select Model', filters: { 'GGUF models': ['gguf'], 'All files': ['*'] } };
  const [file] = (await vscode.window.showOpenDialog(options)) ?? [];
  // Checked first, so that a wrong file leaves the working model selected.
  if (file) await writeSetting('model', (await checkModelFile(file.fsPath)).path);
}
