import * as vscode from 'vscode';
import { writeBugReport } from '../../client/bug-report';
import type { Engine } from '../../client/engine-client';
import { layersOf, readSetting, section } from '../settings/setting-values';
import type { Log } from './log';

interface Manifest {
  contributes: { configuration: { properties: Record<string, unknown> }[] };
}

/** Opens it as a new document. Nothing is sent anywhere. */
export async function showBugReport(extension: vscode.Extension<unknown>, engine: Engine, log: Log): Promise<void> {
  const { appName, remoteName = 'none' } = vscode.env;
  const writing = writeBugReport(engine, {
    Editor: `${appName} ${vscode.version}, remote: ${remoteName}, trusted: ${String(vscode.workspace.isTrusted)}`,
    'Changed settings': changedSettings(extension.packageJSON as Manifest).join('\n'),
    Log: log.recent.join('\n'),
  });
  const progress = { location: vscode.ProgressLocation.Window, title: 'Gathering a bug report' };
  const content = await vscode.window.withProgress(progress, () => writing);
  await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: 'markdown', content }));
}

function changedSettings({ contributes }: Manifest): string[] {
  const keys = contributes.configuration.flatMap(({ properties }) => Object.keys(properties));
  return keys.flatMap((key) => {
    const name = key.slice(section.length + 1);
    const value = JSON.stringify(readSetting(name));
    if (value === JSON.stringify(layersOf(name).defaultValue)) return [];
    return `${key}: ${name === 'chat.systemPrompt' ? '(left out)' : value}`;
  });
}
