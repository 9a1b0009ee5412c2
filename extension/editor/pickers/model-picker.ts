import { homedir } from 'node:os';
import { sep } from 'node:path';
import * as vscode from 'vscode';
import { findLocalModels } from '../../models/local-models';
import { checkModelFile, usableModel, type ModelHeader } from '../../models/model-file';
import type { Role } from '../../protocol/engine-api';
import { runCommand } from '../commands';
import { withoutIcons } from '../label-text';
import { describeModel } from '../model-label';
import { readModelChoice, readModelFolders, writeSetting } from '../settings';

interface Item extends vscode.QuickPickItem {
  run?: () => Thenable<unknown>;
}

export const pickModel = (): Promise<void> => pick('chat', 'The GGUF model for chat and code completion');

export const pickCompletionModel = (): Promise<void> =>
  pick('completion', 'A model for code completion alone. Those with fill-in suggest best');

async function pick(role: Role, placeHolder: string): Promise<void> {
  const options = { title: 'Select Model', placeHolder, matchOnDescription: true, matchOnDetail: true };
  await (await vscode.window.showQuickPick(listItems(role), options))?.run?.();
}

async function listItems(role: Role): Promise<Item[]> {
  const choice = readModelChoice(role);
  const current = choice.kind === 'chosen' ? await usableModel(choice.config.model) : undefined;
  const { models } = await findLocalModels(readModelFolders());
  const others = models.filter(({ path, drafts }) => path !== current?.path && drafts !== 'only');
  const starter: Item = {
    label: '$(cloud-download) Download Starter Model',
    description: 'a small one, from Hugging Face',
    alwaysShow: true,
    run: () => runCommand('downloadStarterModel'),
  };
  return [
    ...(current ? [itemOf(role, models.find(({ path }) => path === current.path) ?? current, 'check')] : []),
    ...others.map((model) => itemOf(role, model, 'blank')),
    { label: '', kind: vscode.QuickPickItemKind.Separator },
    { label: '$(folder-opened) Browse for a GGUF File…', alwaysShow: true, run: () => browse(role) },
    { label: '$(cloud-download) Download Model…', alwaysShow: true, run: () => runCommand('downloadModel') },
    ...(role === 'chat' ? [starter] : []),
  ];
}

function itemOf(role: Role, model: ModelHeader, icon: string): Item {
  const { name, path } = model;
  return {
    label: `$(${icon}) ${withoutIcons(name)}`,
    description: describeModel(model),
    detail: withoutIcons(path.startsWith(homedir() + sep) ? `~${path.slice(homedir().length)}` : path),
    run: () => select(role, path),
  };
}

async function browse(role: Role): Promise<void> {
  const options = { title: 'Select Model', filters: { 'GGUF models': ['gguf'], 'All files': ['*'] } };
  const [file] = (await vscode.window.showOpenDialog(options)) ?? [];
  // Checked first, so that a wrong file leaves the working model selected.
  if (file) await select(role, (await checkModelFile(file.fsPath)).path);
}

const select = (role: Role, path: string): Promise<void> =>
  writeSetting(role === 'chat' ? 'model' : 'completion.model', path);
