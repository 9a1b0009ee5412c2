import type { Turn } from '../turn';
import type { Bookmark, ConversationStore } from './conversation-store';
import { describeWriteFailure } from './files';

/** Keeps one conversation's file up to date. Saves run one at a time, in the order in which they were asked for. */
export class Autosave {
  /** Why the latest save failed. */
  failure: string | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly store: Pick<ConversationStore, 'save' | 'folder'>,
    private bookmark?: Bookmark,
  ) {}

  /** Undefined until there is a file. */
  get id(): string | undefined {
    return this.bookmark?.id;
  }

  get revision(): string | undefined {
    return this.bookmark?.revision;
  }

  /** `copied`: the file had been changed by another window, so these turns are in a new one. */
  save(turns: readonly Turn[]): Promise<'saved' | 'copied' | 'failed'> {
    const snapshot = [...turns];
    const outcome = this.queue.then(async () => {
      const { id } = this;
      try {
        this.bookmark = await this.store.save(snapshot, this.bookmark);
        this.failure = undefined;
        return id === undefined || id === this.id ? 'saved' : 'copied';
      } catch (error) {
        const cause = describeWriteFailure(error, this.store.folder);
        this.failure = `The latest messages are not saved, because ${cause} and try again, or export the conversation.`;
        return 'failed';
      }
    });
    this.queue = outcome;
    return outcome;
  }

  /** One for a new file, whose saves come after those of this one. */
  branch(): Autosave {
    const next = new Autosave(this.store);
    next.queue = this.queue;
    return next;
  }

  async settle(): Promise<void> {
    await this.queue;
  }
}
