import { DisposableStore } from '../../base/disposable';
import { Emitter } from '../../base/emitter';
import { DraftFile, type Draft } from '../store/draft-file';
import { describeWriteFailure, sweep } from '../store/files';
import { namesOf } from '../turn-notes';
import type { FindExcluded } from '../withhold';
import type { MessageBox } from './message-box';

/** What the keeper needs of the editor. */
export interface KeeperEditor {
  /** The same after a reload, and that of no other open window. */
  windowId: string;
  findExcluded: FindExcluded;
}

/** Keeps the message box's draft on disk, and puts it back after a reload. What is being typed, the page keeps. */
export class DraftKeeper extends DisposableStore {
  readonly noticed = new Emitter<[text: string]>();
  private readonly file: DraftFile;
  private restored: Promise<void> | undefined;
  /** What the file holds once the writes have ended. */
  private latest: Draft | undefined;
  private writes = Promise.resolve();
  private hasFailed = false;

  constructor(
    folder: string,
    private readonly box: MessageBox,
    private readonly editor: KeeperEditor,
  ) {
    super();
    this.file = new DraftFile(folder, editor.windowId, (path) =>
      this.noticed.emit(`The file of the unsent attachments is damaged. It has been set aside as ${path}.`),
    );
  }

  /** For when a page is there to take the question's text. Until it has succeeded, nothing is written. */
  async restore(): Promise<void> {
    if (!this.restored) await (this.restored = this.takeOver());
  }

  /** Tries once more if the latest write failed. */
  async flush(): Promise<void> {
    if (this.hasFailed) this.write(this.box.draft);
    await this.writes;
  }

  private async takeOver(): Promise<void> {
    const draft = await this.file.read();
    if (draft) await this.putBack(draft);
    this.register(this.box.draftChanged.listen(() => this.save()));
    this.save();
    this.writes = this.writes.then(() => sweep(this.file.folder)).catch(() => undefined);
  }

  /** A question is not asked by itself: it may lack an attachment now, or be what brought the window down. */
  private async putBack({ question, attachments }: Draft): Promise<void> {
    const excluded = await this.editor.findExcluded([{ attachments }]);
    const left = attachments.filter((attachment) => attachment.isPrivate === true || excluded.includes(attachment));
    this.box.restore({ question, attachments: attachments.filter((attachment) => !left.includes(attachment)) });
    const notes = [
      question !== '' && 'The window closed before your question was asked, so it is back in the message box.',
      left.length > 0 && `The privacy rules exclude ${namesOf(left)}, which you would have to attach again.`,
    ].filter(Boolean);
    if (notes.length > 0) this.noticed.emit(notes.join(' '));
  }

  private save(): void {
    const { draft } = this.box;
    if (!this.latest || !isSame(draft, this.latest)) this.write(draft);
  }

  private write(draft: Draft): void {
    this.latest = draft;
    this.hasFailed = false;
    this.writes = this.writes
      // Images make a write slow, so one that has been overtaken is skipped.
      .then(() => (draft === this.latest ? this.file.write(draft) : undefined))
      .catch((error: unknown) => {
        this.hasFailed = draft === this.latest;
        const cause = describeWriteFailure(error, this.file.folder);
        this.noticed.emit(`A reload would lose what you have not asked yet, because ${cause}.`);
      });
  }
}

function isSame(one: Draft, other: Draft): boolean {
  return (
    one.question === other.question &&
    one.attachments.length === other.attachments.length &&
    one.attachments.every((attachment, index) => attachment === other.attachments[index])
  );
}
