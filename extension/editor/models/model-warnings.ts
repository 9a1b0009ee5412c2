import * as vscode from 'vscode';
import type { Disposable } from '../../base/disposable';
import type { EngineMonitor } from '../../client/engine-monitor';
import { openSettings } from '../settings/settings';
import { withoutLinks } from '../ui/notification-text';
import { inWords } from '../ui/wording';

/** Shows each of a loaded model's warnings once in this window. The status item keeps them. */
export function showModelWarnings(monitor: EngineMonitor, settingsQuery: string): Disposable {
  const shown = new Set<string>();
  const show = async (warning: string): Promise<void> => {
    shown.add(warning);
    if (await vscode.window.showWarningMessage(withoutLinks(warning), 'Open Settings'))
      await openSettings(settingsQuery);
  };
  return monitor.loaded.listen((_, { warnings }) => {
    for (const warning of warnings.map(inWords)) if (!shown.has(warning)) void show(warning);
  });
}
