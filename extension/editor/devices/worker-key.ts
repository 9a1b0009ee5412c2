import * as vscode from 'vscode';
import { addWorkerKey, isWorkerKey } from '../../platform/workers/keys';
import { inWords } from '../ui/wording';

/** The key goes where the command line keeps its own, so that either can use the worker. */
export async function askForWorkerKey(): Promise<void> {
  const key = await vscode.window.showInputBox({
    title: 'Add Worker Key',
    prompt: 'Paste what `shardscope worker-key` prints for the user who runs the worker.',
    password: true,
    ignoreFocusOut: true,
    validateInput: (text) => (text === '' || isWorkerKey(text) ? undefined : inWords({ code: 'notAWorkerKey' })),
  });
  if (!key) return;
  await addWorkerKey(key);
  void vscode.window.showInformationMessage("The worker's key has been added.");
}
