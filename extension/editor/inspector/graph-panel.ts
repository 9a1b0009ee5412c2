import * as vscode from 'vscode';
import { DisposableStore } from '../../base/disposable';
import type { Engine } from '../../client/engine-client';
import type { EngineMonitor } from '../../client/engine-monitor';
import { checkFiles } from '../../models/check-files';
import { onSettingsChanged, readModelChoice } from '../settings/settings';
import { type EnginePorts, EngineSource } from './engine-source';
import { onFailedNode } from './failure-watch';
import { InspectorTab, tabOptions } from './inspector-tab';

/** The tab that inspects the model of the settings. There is at most one, and only a failure is watched without it. */
export class GraphPanel extends DisposableStore {
  private readonly ports: EnginePorts;
  private opened: { panel: vscode.WebviewPanel; source: EngineSource; tab: InspectorTab } | undefined;

  constructor(
    private readonly extensionUri: vscode.Uri,
    engine: Engine,
    monitor: EngineMonitor,
  ) {
    super();
    this.ports = { engine, monitor, checkFiles, readModelChoice };
    this.register(onFailedNode(this.ports, () => this.showFailure()));
    this.register({ dispose: () => void this.opened?.panel.dispose() });
  }

  reveal(): void {
    if (this.opened) this.opened.panel.reveal();
    else this.open({ viewColumn: vscode.ViewColumn.Active });
  }

  /** Turns to the step in which the chat wrote its latest token. */
  revealChat(): void {
    this.reveal();
    this.opened?.tab.feed.receive({ kind: 'chooseStep', step: { role: 'chat', phase: 'decode' } });
  }

  /** The user may be typing, so it leaves their editor in view and the focus where it is. */
  private showFailure(): void {
    if (!this.opened) {
      this.open({ viewColumn: vscode.ViewColumn.Beside, preserveFocus: true });
      return;
    }
    const { panel, source, tab } = this.opened;
    source.followLastRole();
    tab.feed.refresh();
    if (!panel.visible) panel.reveal(vscode.ViewColumn.Beside, true);
  }

  private open(where: { viewColumn: vscode.ViewColumn; preserveFocus?: boolean }): void {
    const panel = vscode.window.createWebviewPanel('shardscope.computeGraph', 'Compute Graph', where, tabOptions);
    panel.iconPath = vscode.Uri.joinPath(this.extensionUri, 'media', 'icon.png');
    const source = new EngineSource(this.ports);
    const tab = new InspectorTab(panel, this.extensionUri, source);
    this.opened = { panel, source, tab };

    const { monitor } = this.ports;
    const refresh = (): void => tab.feed.refresh();
    tab.register(monitor.generated.listen((role) => role === source.step.role && refresh()));
    tab.register(monitor.failed.listen((_, kind) => kind === 'failed' && refresh()));
    tab.register(onSettingsChanged(refresh));
    tab.register({ dispose: () => (this.opened = undefined) });
  }
}
