import * as vscode from 'vscode';
import { DisposableStore } from '../../base/disposable';
import { fromChatSchema, type ChatPage, type FromChat, type ToChat } from '../../protocol/chat-view';
import { showBundle } from '../ui/webview-bundle';

const viewId = 'shardscope.chat';

/** The webview in the side bar. */
export class ChatPanel extends DisposableStore implements vscode.WebviewViewProvider {
  /** Only once its page listens. */
  private webview: vscode.Webview | undefined;
  /** What a page that is still loading must hear, since the state that it asks for does not hold it. */
  private readonly undelivered: ToChat[] = [];

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly receive: (message: FromChat) => Promise<void>,
  ) {
    super();
    // Retained, so that the reader's place in the transcript survives a look at another side panel.
    const options = { webviewOptions: { retainContextWhenHidden: true } };
    this.register(vscode.window.registerWebviewViewProvider(viewId, this, options));
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const { webview } = view;
    const receive = (message: FromChat): void => {
      if (message.kind === 'ready') {
        this.webview = webview;
        for (const missed of this.undelivered.splice(0)) this.post(missed);
      }
      void this.receive(message);
    };
    const disposables = new DisposableStore();
    disposables.register(
      showBundle(webview, this.extensionUri, { name: 'chat', title: 'Chat', schema: fromChatSchema, receive }),
    );
    disposables.register(
      view.onDidDispose(() => {
        if (this.webview === webview) this.webview = undefined;
        disposables.dispose();
      }),
    );
  }

  post(message: ToChat): void {
    if (this.webview) void this.webview.postMessage(message);
    else if (message.kind === 'page' || message.kind === 'draft') this.undelivered.push(message);
  }

  async focus(): Promise<void> {
    await vscode.commands.executeCommand(`${viewId}.focus`);
  }

  async reveal(page: ChatPage): Promise<void> {
    await this.focus();
    this.post({ kind: 'page', page });
  }
}
