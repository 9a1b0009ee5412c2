import * as vscode from 'vscode';
import { DisposableStore } from '../../base/disposable';
import { fromInspectorSchema } from '../../protocol/inspector-view';
import { showBundle } from '../ui/webview-bundle';
import { InspectorFeed } from './feed';
import { fileDialogs } from './file-dialogs';
import type { Source } from './source';

/** Laying out a graph is slow, and the user's place in it is worth keeping. */
export const tabOptions: vscode.WebviewPanelOptions = { retainContextWhenHidden: true };

/** The inspector's page in an editor tab. What is registered with it is disposed of when the tab closes. */
export class InspectorTab extends DisposableStore {
  readonly feed: InspectorFeed;

  constructor(panel: vscode.WebviewPanel, extensionUri: vscode.Uri, source: Source) {
    super();
    const { webview } = panel;
    this.feed = this.register(new InspectorFeed(source, fileDialogs, (message) => void webview.postMessage(message)));
    this.register(
      showBundle(webview, extensionUri, {
        name: 'inspector',
        title: 'Compute Graph',
        schema: fromInspectorSchema,
        receive: (message) => this.feed.receive(message),
      }),
    );
    this.register(panel.onDidChangeViewState(() => this.feed.setVisible(panel.visible)));
    this.register(panel.onDidDispose(() => this.dispose()));
  }
}
