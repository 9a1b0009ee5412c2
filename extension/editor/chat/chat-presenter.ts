import type { ChatSetup, ChatState, FromChat, ToChat } from '../../protocol/chat-view';
import type { EngineMonitor } from '../engine-monitor';
import type { ModelChoice } from '../model-choice';
import { labelOf } from '../model-label';
import { Owner } from '../owner';
import type { ChatSession } from './chat-session';
import type { StarterDownload } from './starter-download';

/** What the presenter needs of the editor. */
export interface ChatEditor {
  post(message: ToChat): void;
  readModelChoice(): ModelChoice;
  isOfferDismissed(): boolean;
  dismissOffer(): void;
  copy(text: string): void;
  runCommand(command: Extract<FromChat, { kind: 'command' }>['command']): void;
}

/** The extension's end of the chat panel's protocol: it carries out the panel's messages, and posts its state. */
export class ChatPresenter extends Owner {
  private announcement: ChatState['announcement'] = null;

  constructor(
    private readonly session: ChatSession,
    private readonly download: StarterDownload,
    private readonly monitor: EngineMonitor,
    private readonly editor: ChatEditor,
  ) {
    super();
    this.register(session.changed.listen(() => this.publish()));
    this.register(session.message.listen((message) => editor.post(message)));
    this.register(download.changed.listen(() => this.publish()));
    this.register(download.fetched.listen((text) => this.announce(text)));
    this.register({ dispose: () => download.cancel() });
  }

  receive(message: FromChat): void {
    switch (message.kind) {
      case 'ready':
        this.publish();
        break;
      case 'send':
        this.session.ask(message.text);
        break;
      case 'stop':
        void this.session.stop();
        break;
      case 'retry':
        this.session.retry();
        break;
      case 'download':
        void this.downloadStarter();
        break;
      case 'cancelDownload':
        this.download.cancel();
        break;
      case 'dismissOffer':
        this.editor.dismissOffer();
        this.publish();
        break;
      case 'copy':
        this.editor.copy(message.text);
        break;
      case 'command':
        this.editor.runCommand(message.command);
        break;
    }
  }

  noteSettingsChanged(): void {
    this.download.forgetFailure();
    this.session.proceed();
  }

  async downloadStarter(): Promise<void> {
    await this.download.start();
    // The setting may have named this file all along, while it was missing.
    this.session.proceed();
  }

  async startNew(): Promise<void> {
    this.announcement = null;
    this.download.forgetFailure();
    await this.session.clear();
  }

  private announce(text: string): void {
    this.announcement = { text, afterTurns: this.session.state.turns.length };
  }

  private publish(): void {
    const choice = this.editor.readModelChoice();
    const config = choice.kind === 'chosen' ? choice.config : undefined;
    const conversation = this.session.state;
    const state: ChatState = {
      ...conversation,
      setup: this.download.state ?? this.obstacle(choice, conversation.waiting !== null),
      announcement: this.announcement,
      model: config ? labelOf(config, this.monitor.findLoaded({ role: 'chat', config })?.model) : null,
    };
    this.editor.post({ kind: 'state', state });
  }

  private obstacle(choice: ModelChoice, isQuestionWaiting: boolean): ChatSetup | null {
    if (choice.kind === 'none') {
      if (!this.editor.isOfferDismissed()) return { kind: 'offer' };
      return isQuestionWaiting ? { kind: 'noModel' } : null;
    }
    const text = choice.kind === 'invalid' ? choice.message : this.session.loadFailure;
    return text === undefined ? null : { kind: 'problem', text };
  }
}
