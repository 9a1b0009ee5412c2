import * as vscode from 'vscode';
import { writeBugReport } from '../../client/bug-report';
import type { Engine } from '../../client/engine-client';
import { optionNames } from '../../protocol/options/table';
import { layersOf, readSetting, section } from '../settings/setting-values';
import type { Log } from './log';

/** Opens it as a new document. Nothing is sent anywhere. */
export async function showBugReport(engine: Engine, log: Log): Promise<void> {
  const { appName, remoteName = 'none' } = vscode.env;
  const writing = writeBugReport(engine, {
    Editor: `${appName} ${vscode.version}, remote: ${remoteName}, trusted: ${String(vscode.workspace.isTrusted)}`,
    'Changed settings': changedSettings().join('\n'),
    Log: log.recent.join('\n'),
  });
  const progress = { location: vscode.ProgressLocation.Window, title: 'Gathering a bug report' };
  const content = await vscode.window.withProgress(progress, () => writing);
  await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: 'markdown', content }));
}

function changedSettings(): string[] {
  return optionNames.flatMap((name) => {
    const value = JSON.stringify(readSetting(name));
    if (value === JSON.stringify(layersOf(name).defaultValue)) return [];
    return `${section}.${name}: ${name === 'chat.systemPrompt' ? '(left out)' : value}`;
  });
}
