import * as vscode from 'vscode';
import { checkCards } from '../../check/check';
import { formatReport, verdictOf, type CheckReport } from '../../check/report';
import { EngineClient, type Engine } from '../../client/engine-client';
import { privateEngine } from '../../client/engine-location';
import type { EngineMonitor } from '../../client/engine-monitor';
import { parseOption } from '../../client/engine-options';
import { readDevices } from '../settings/settings';
import { withProgress } from '../ui/progress';

/** Checks the devices that are set, or else all cards, and opens the report as a new document. Nothing is sent. */
export async function checkMyCards(distFolder: string, shared: Engine, monitor: EngineMonitor): Promise<void> {
  const devices = parseOption('devices', readDevices());
  const report = await withProgress('Checking your cards', async (signal, show) => {
    // The check needs the memory, and the next load takes the path that it finds.
    await shared.call('release', {}, { signal });
    monitor.noteUnloaded();
    // A path that crashes must not take other windows' engine with it.
    const engine = new EngineClient(privateEngine(distFolder));
    return checkCards(engine, { devices, signal, onProgress: show }).finally(() => engine.dispose());
  });
  if (report) await showReport(report);
}

async function showReport(report: CheckReport): Promise<void> {
  const document = await vscode.workspace.openTextDocument({ language: 'markdown', content: formatReport(report) });
  await vscode.window.showTextDocument(document);
  if (report.ok) void vscode.window.showInformationMessage(verdictOf(report));
  else void vscode.window.showWarningMessage(verdictOf(report));
}
