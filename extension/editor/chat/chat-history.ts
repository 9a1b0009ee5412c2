import { exportMarkdown } from '../../chat/export';
import { abridged } from '../../chat/quoting';
import { Autosave } from '../../chat/store/autosave';
import { Catalogue } from '../../chat/store/catalogue';
import { ConversationStore } from '../../chat/store/conversation-store';
import { titleOf, type SavedConversation } from '../../chat/store/format';
import { withholding, type FindExcluded } from '../../chat/withhold';
import type { SearchResult } from '../../protocol/chat-view';
import { InputError } from '../../protocol/errors';
import { Owner } from '../owner';
import { Topic } from '../topic';
import type { ChatSession } from './chat-session';

/** What the history needs of the editor. */
export interface HistoryEditor {
  /** The conversation that this workspace had open. */
  readLastOpen(): string | undefined;
  writeLastOpen(id: string | undefined): void;
  confirm(question: string, detail: string, action: string): Promise<boolean>;
  findExcluded: FindExcluded;
  /** Asks the user where. */
  saveMarkdown(title: string, markdown: string): Promise<void>;
}

const maxTitleLength = 200;

/** Saves the session's conversation as it goes on, and lets the user go back to the others. */
export class ChatHistory extends Owner {
  readonly changed = new Topic();
  readonly noticed = new Topic<[text: string]>();
  private readonly store: ConversationStore;
  private readonly catalogue: Catalogue;
  private autosave: Autosave;

  constructor(
    folder: string,
    private readonly session: ChatSession,
    private readonly editor: HistoryEditor,
  ) {
    super();
    this.store = new ConversationStore(folder, (path) =>
      this.noticed.emit(`A conversation's file is damaged. It has been set aside as ${path}.`),
    );
    this.catalogue = new Catalogue(this.store);
    this.autosave = new Autosave(this.store);
    this.register(session.recorded.listen(() => void this.save()));
    this.register(session.branched.listen(() => (this.autosave = this.autosave.branch())));
  }

  get openId(): string | undefined {
    return this.autosave.id;
  }

  get saveFailure(): string | undefined {
    return this.autosave.failure;
  }

  /** Opens the conversation that the workspace last had, if it is still there. */
  async restore(): Promise<void> {
    const id = this.editor.readLastOpen();
    const saved = id === undefined ? undefined : await this.store.read(id);
    if (id !== undefined && saved) this.show({ id, ...saved });
  }

  async startNew(): Promise<void> {
    if (await this.leave()) this.show(undefined);
  }

  async open(id: string): Promise<void> {
    if (id === this.openId && (this.session.activity || this.saveFailure || (await this.isCurrent(id)))) return;
    if (await this.leave()) this.show({ id, ...(await this.read(id)) });
  }

  async search(query: string): Promise<SearchResult> {
    await this.autosave.settle();
    return this.catalogue.search(query);
  }

  /** A blank title goes back to the one that the first question gives. */
  rename(id: string, title: string): Promise<void> {
    return this.store.rename(id, abridged(title, maxTitleLength) || null);
  }

  async delete(id: string): Promise<void> {
    const saved = await this.store.read(id);
    if (!saved || !(await this.editor.confirm(`Delete “${titleOf(saved)}”?`, 'This cannot be undone.', 'Delete')))
      return;
    if (id === this.openId) await this.close();
    await this.store.delete(id);
    if (id === this.openId) this.show(undefined);
  }

  /** The open conversation is exported as it is shown, whether or not it could be saved. */
  async export(id = this.openId): Promise<void> {
    const shown = id === this.openId ? [...this.session.turns] : undefined;
    const reading = id === undefined ? undefined : this.store.read(id);
    // Of the open one, the file only gives the title.
    const saved = await (shown ? reading?.catch(() => undefined) : reading);
    const turns = shown ?? saved?.turns;
    if (!turns?.length) throw new InputError('There is no conversation to export.');
    const title = titleOf({ title: saved?.title ?? null, turns });
    const exported = withholding(turns, await this.editor.findExcluded(turns));
    await this.editor.saveMarkdown(title, exportMarkdown(title, exported));
  }

  async save(): Promise<void> {
    const { autosave } = this;
    if (this.session.turns.length === 0) return;
    if ((await autosave.save(this.session.lastingTurns)) === 'copied') {
      this.noticed.emit('Another window has changed this conversation, so it goes on here as a copy.');
    }
    if (autosave === this.autosave) this.editor.writeLastOpen(autosave.id);
    this.changed.emit();
  }

  /** For a window that is closing, and has no time to wait for the engine to stop. */
  async flush(): Promise<void> {
    const isWriting = this.session.activity?.kind === 'writing';
    await (isWriting || this.saveFailure ? this.autosave.save(this.session.lastingTurns) : this.autosave.settle());
  }

  /** False if the user would rather stay with messages that cannot be saved. */
  async leave(): Promise<boolean> {
    await this.close();
    if (this.saveFailure) await this.save();
    return !this.saveFailure || this.editor.confirm('Leave this conversation?', this.saveFailure, 'Leave');
  }

  /** Stops the reply, and waits until what there is of it has been saved. */
  private async close(): Promise<void> {
    await this.session.stop();
    await this.autosave.settle();
  }

  /** False if another window has changed the open conversation. Its file has no private attachments to open again. */
  private async isCurrent(id: string): Promise<boolean> {
    await this.autosave.settle();
    return (await this.store.read(id))?.revision === this.autosave.revision;
  }

  private show(saved: (SavedConversation & { id: string }) | undefined): void {
    this.autosave = new Autosave(this.store, saved && { id: saved.id, revision: saved.revision });
    this.editor.writeLastOpen(saved?.id);
    this.session.open(saved?.turns ?? []);
  }

  private async read(id: string): Promise<SavedConversation> {
    const saved = await this.store.read(id);
    if (!saved) throw new InputError('That conversation is gone: it was deleted, or set aside as damaged.');
    return saved;
  }
}
