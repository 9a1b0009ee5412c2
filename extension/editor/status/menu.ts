import * as vscode from 'vscode';
import { runCommand, type CommandName } from '../commands';
import { isCompletionEnabled } from '../completion/settings';
import type { Status } from './status';

/** What a click on the status item opens. */
export async function showMenu(status: Status): Promise<void> {
  const isCompleting = isCompletionEnabled(vscode.window.activeTextEditor?.document);
  const separator = { label: '', kind: vscode.QuickPickItemKind.Separator };
  const items: (vscode.QuickPickItem & { command?: CommandName })[] = [
    { label: '$(comment-discussion) Open Chat', command: 'openChat' },
    { label: '$(type-hierarchy-sub) Show Compute Graph', command: 'showComputeGraph' },
    separator,
    { label: '$(package) Select Model…', command: 'selectModel' },
    { label: '$(chip) Select Devices…', command: 'selectDevices' },
    { label: '$(dashboard) Find the Fastest Mode', command: 'findFastestMode' },
    { label: `$(code) Turn ${isCompleting ? 'Off' : 'On'} Code Completion`, command: 'toggleCompletion' },
    separator,
    { label: '$(gear) Open Settings', command: 'openSettings' },
    { label: '$(output) Show Log', command: 'showLog' },
  ];
  const picked = await vscode.window.showQuickPick(items, { title: status.details[0], placeHolder: 'Shardscope' });
  if (picked?.command) await runCommand(picked.command);
}
