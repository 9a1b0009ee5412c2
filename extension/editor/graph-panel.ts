import * as vscode from 'vscode';
import type { Engine } from '../client/engine-client';
import { fromInspectorSchema } from '../protocol/inspector-view';
import { checkFiles } from '../models/check-files';
import type { EngineMonitor } from './engine-monitor';
import { GraphFeed } from './graph-feed';
import { Owner } from './owner';
import { onSettingsChanged, readModelChoice } from './settings';
import { showBundle } from './webview-bundle';

const title = 'Compute Graph';

/** The editor tab that holds the inspector. There is at most one. */
export class GraphPanel {
  private panel: vscode.WebviewPanel | undefined;

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly engine: Engine,
    private readonly monitor: EngineMonitor,
  ) {}

  reveal(): void {
    if (this.panel) this.panel.reveal();
    else this.panel = this.open();
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private open(): vscode.WebviewPanel {
    const panel = vscode.window.createWebviewPanel('shardscope.computeGraph', title, vscode.ViewColumn.Active, {
      // Laying out a graph is slow, and the user's place in it is worth keeping.
      retainContextWhenHidden: true,
    });
    panel.iconPath = vscode.Uri.joinPath(this.extensionUri, 'media', 'icon.png');
    const feed = new GraphFeed({
      engine: this.engine,
      monitor: this.monitor,
      checkFiles,
      readModelChoice,
      post: (message) => {
        if (this.panel === panel) void panel.webview.postMessage(message);
      },
    });

    const owner = new Owner();
    const bundle = { name: 'inspector', title, schema: fromInspectorSchema, receive: () => feed.refresh() } as const;
    owner.register(showBundle(panel.webview, this.extensionUri, bundle));
    owner.register(panel.onDidChangeViewState(() => feed.setVisible(panel.visible)));
    owner.register(this.monitor.generated.listen(() => feed.refresh()));
    owner.register(onSettingsChanged(() => feed.refresh()));
    owner.register(
      panel.onDidDispose(() => {
        this.panel = undefined;
        feed.setVisible(false);
        owner.dispose();
      }),
    );
    return panel;
  }
}
