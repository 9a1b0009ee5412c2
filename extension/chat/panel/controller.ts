import { explain } from '../../errors/errors';
import type { ChatCommand, FileSuggestion, FromChat, ToChat } from '../../protocol/chat-view';
import type { ChatSettingName } from '../../protocol/options/chat-settings';
import type { TokenColors } from '../../protocol/token-kinds';
import { imageAttachment } from '../attachments';
import { assertSize } from '../limits';
import type { Question } from '../session';
import type { Attachment, Turn } from '../turn';
import type { ChatParts, ChatPresenter } from './presenter';

export interface Code {
  code: string;
  /** As the fence names it. */
  language: string;
}

/** What the controller needs of the editor. */
export interface ControllerEditor {
  post(message: ToChat): void;
  runCommand(command: ChatCommand): PromiseLike<unknown>;
  writeSetting(name: ChatSettingName, value: string | number | undefined): Promise<void>;
  readTokenColors(theme: string): Promise<TokenColors>;
  pickAttachments(): Promise<Attachment[]>;
  suggestFiles(typed: string): Promise<FileSuggestion[]>;
  copy(text: string): PromiseLike<void>;
  insert(code: Code): Promise<void>;
  /** The code is from the last of `turns`. */
  propose(code: Code, turns: readonly Turn[]): Promise<void>;
  showGraph(): void;
}

type Handlers = { [Kind in FromChat['kind']]: (message: FromChat & { kind: Kind }) => unknown };

/** Carries out what the user does to the chat, in the panel or by a command. */
export class ChatController {
  private readonly handlers: Handlers;
  private queue: Promise<unknown> | undefined;
  private query = '';

  constructor(
    private readonly parts: ChatParts,
    private readonly presenter: ChatPresenter,
    private readonly editor: ControllerEditor,
  ) {
    this.handlers = this.createHandlers();
  }

  /** Never rejects: the panel shows what went wrong. */
  async receive(message: FromChat): Promise<void> {
    try {
      const handle = this.handlers[message.kind] as (message: FromChat) => unknown;
      await handle(message);
    } catch (error) {
      this.showError(error);
    }
  }

  ask(question: Question): Promise<void> {
    return this.inOrder(() => this.parts.session.ask(question)).catch((error: unknown) => this.showError(error));
  }

  startNew(): Promise<void> {
    this.parts.download.forgetFailure();
    return this.inOrder(() => this.parts.history.startNew());
  }

  async exportOpen(): Promise<void> {
    await this.inOrder(() => undefined);
    await this.parts.history.export();
  }

  async downloadStarter(): Promise<void> {
    await this.parts.download.start();
    // The setting may have named this file all along, while it was missing.
    this.parts.session.proceed();
  }

  noteSettingsChanged(): void {
    this.parts.download.forgetFailure();
    this.parts.session.proceed();
    if (this.queue) void this.parts.offer.search();
  }

  private createHandlers(): Handlers {
    const { presenter, editor } = this;
    const { session, history, box, keeper, offer, download } = this.parts;
    const changeHistory = (change: () => Promise<void>): Promise<void> =>
      this.inOrder(change).finally(() => this.search(this.query));
    return {
      ready: async () => {
        await this.restored();
        presenter.publishAll();
        await keeper.restore().catch((error: unknown) => this.showError(error));
        await offer.search();
      },
      theme: async ({ theme }) => editor.post({ kind: 'colors', colors: await editor.readTokenColors(theme) }),

      send: ({ text }) => this.inOrder(() => box.send(text)),
      resend: ({ turn, text, kept }) => this.inOrder(() => box.resend(turn, text, kept)),
      retry: () => this.inOrder(() => session.retry()),
      showVersion: ({ turn, message, index }) => this.inOrder(() => session.showVersion(turn, message, index)),
      stop: () => session.stop(),

      attach: async () => box.attach(await editor.pickAttachments()),
      attachImage({ name, bytes, data }) {
        assertSize(name, bytes, 'image');
        box.attach([imageAttachment(name, data)]);
      },
      detach: ({ attachment }) => box.detach(attachment),
      suggestFiles: async ({ typed }) => editor.post({ kind: 'files', typed, files: await editor.suggestFiles(typed) }),

      copy: ({ text }) => editor.copy(text),
      insert: (code) => editor.insert(code),
      apply: ({ turn, ...code }) => editor.propose(code, session.turns.slice(0, turn + 1)),

      search: ({ query }) => this.search(query),
      open: ({ id, foundIn }) => this.inOrder(() => history.open(id, foundIn)),
      rename: ({ id, title }) => changeHistory(() => history.rename(id, title)),
      delete: ({ id }) => changeHistory(() => history.delete(id)),
      export: ({ id }) => history.export(id),
      save: () => history.save(),

      setting: ({ name, value }) => editor.writeSetting(name, value ?? undefined),
      command: ({ command }) => editor.runCommand(command),
      showGraph: () => editor.showGraph(),
      dismissNotice: () => presenter.dismissNotice(),
      download: () => this.downloadStarter(),
      cancelDownload: () => download.cancel(),
      useFoundModel: () => offer.useFound(),
      dismissOffer: () => offer.dismiss(),
    };
  }

  private async search(query: string): Promise<void> {
    const { history } = this.parts;
    this.query = query;
    const result = await history.search(query);
    if (query === this.query) this.editor.post({ kind: 'found', result, openId: history.openId ?? null });
  }

  /** What changes the conversation runs one at a time, so that a question never lands in another than it was for. */
  private inOrder(work: () => void | Promise<void>): Promise<void> {
    this.presenter.dismissNotice();
    const done = this.restored().then(work);
    this.queue = done.catch(() => undefined);
    return done;
  }

  /** Nothing is read from disk until the chat is first used. */
  private restored(): Promise<unknown> {
    this.queue ??= this.parts.history.restore().catch((error: unknown) => this.showError(error));
    return this.queue;
  }

  private showError(error: unknown): void {
    this.presenter.notify('error', explain(error, this.parts.session.front));
  }
}
