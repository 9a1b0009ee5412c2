import * as vscode from 'vscode';
import type { Engine } from '../../client/engine-client';
import { fetchStarterModel } from '../../models/starter';
import { fromChatSchema } from '../../protocol/chat-view';
import { runCommand } from '../commands';
import type { EngineMonitor } from '../engine-monitor';
import type { ModelChoice } from '../model-choice';
import { Owner } from '../owner';
import { onSettingsChanged, readModelChoice, readTemperature, writeSetting } from '../settings';
import { showBundle } from '../webview-bundle';
import { ChatPresenter } from './chat-presenter';
import { ChatSession } from './chat-session';
import { StarterDownload } from './starter-download';

const viewId = 'shardscope.chat';
const dismissedKey = 'starterOfferDismissed';

/** The chat side panel. The conversation lives here, so the page can come and go. */
export class ChatView extends Owner implements vscode.WebviewViewProvider {
  private readonly presenter: ChatPresenter;
  private view: vscode.WebviewView | undefined;

  constructor(
    private readonly context: Pick<vscode.ExtensionContext, 'extensionUri' | 'globalState'>,
    engine: Engine,
    monitor: EngineMonitor,
  ) {
    super();
    const readChoice = (): ModelChoice => readModelChoice('chat');
    const session = new ChatSession(engine, monitor, readChoice, readTemperature);
    const download = new StarterDownload({ fetchStarterModel, selectModel: (path) => writeSetting('model', path) });
    this.presenter = this.register(
      new ChatPresenter(session, download, monitor, {
        post: (message) => void this.view?.webview.postMessage(message),
        readModelChoice: readChoice,
        isOfferDismissed: () => context.globalState.get(dismissedKey, false),
        dismissOffer: () => void context.globalState.update(dismissedKey, true),
        copy: (text) => void vscode.env.clipboard.writeText(text),
        runCommand: (command) => void runCommand(command),
      }),
    );
    this.register(onSettingsChanged(() => this.presenter.noteSettingsChanged()));
    // Retained, so that the reader's place in the transcript survives a look at another side panel.
    const options = { webviewOptions: { retainContextWhenHidden: true } };
    this.register(vscode.window.registerWebviewViewProvider(viewId, this, options));
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    const owner = new Owner();
    owner.register(
      showBundle(view.webview, this.context.extensionUri, {
        name: 'chat',
        title: 'Chat',
        schema: fromChatSchema,
        receive: (message) => this.presenter.receive(message),
      }),
    );
    owner.register(
      view.onDidDispose(() => {
        if (this.view === view) this.view = undefined;
        owner.dispose();
      }),
    );
  }

  async reveal(): Promise<void> {
    await vscode.commands.executeCommand(`${viewId}.focus`);
  }

  async startNew(): Promise<void> {
    await this.presenter.startNew();
    await this.reveal();
  }

  /** The panel shows the progress, and afterwards which model was taken. */
  async downloadStarter(): Promise<void> {
    await Promise.all([this.reveal(), this.presenter.downloadStarter()]);
  }
}
