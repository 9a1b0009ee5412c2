import { randomUUID } from 'node:crypto';
import type { TurnTree } from '../turn-tree';
import type { ConversationStore } from './conversation-store';
import { describeWriteFailure } from './files';
import type { Decoded, SavedConversation } from './format';

/**
 * What has become of a conversation behind a window's back.
 * - `branched`: another window has added versions, which are not shown.
 * - `deleted`: its file is gone.
 * - `restored`: its file was gone, and has been written again for the sake of new messages.
 * - `copied`: a later release has written its file, so it is now in another.
 */
export type News = 'branched' | 'deleted' | 'restored' | 'copied';

/** Keeps a conversation and its file in step, in both directions. Its jobs run one at a time, in order. */
export class Autosave {
  /** Undefined until there is a file. */
  id: string | undefined;
  /** As the file last had it. */
  title: string | null = null;
  /** Why the latest save failed. */
  failure: string | undefined;
  /** The ids of the replies that the file last had. */
  private saved = new Set<string>();
  private stamp: string | undefined;
  private isDeleted = false;
  private queue: Promise<unknown> = Promise.resolve();

  /** Give `file` if `tree` has just been read from it. */
  constructor(
    private readonly store: ConversationStore,
    private readonly tree: TurnTree,
    private readonly onNews: (news: News) => void,
    file?: { id: string; title: string | null },
  ) {
    if (!file) return;
    this.id = file.id;
    this.title = file.title;
    this.saved = replyIdsOf(tree);
  }

  /** Never rejects. A save that `isOptional` is no failure if it does not succeed. */
  save({ isOptional = false } = {}): Promise<void> {
    return this.enqueue(async () => {
      try {
        await this.write();
        this.failure = undefined;
      } catch (error) {
        if (isOptional) return;
        const cause = describeWriteFailure(error, this.store.folder);
        this.failure = `The latest messages are not saved, because ${cause} and try again, or export the conversation.`;
      }
    });
  }

  /** Takes in what other windows have saved. It writes nothing, and leaves a file that it cannot read to the next save. */
  catchUp(): Promise<void> {
    return this.enqueue(async () => {
      if (this.id === undefined) return;
      const stamp = await this.store.stampOf(this.id);
      if (stamp === undefined) this.noteDeleted();
      else if (stamp !== this.stamp) {
        const found = await this.store.look(this.id);
        if (found?.kind === 'sound') this.takeIn(found.content);
      }
      this.stamp = stamp;
    }).catch(() => undefined);
  }

  /** For when the file has been set aside as damaged. The next save makes a new one. */
  forgetFile(): void {
    this.id = undefined;
  }

  async settle(): Promise<void> {
    await this.queue;
  }

  private enqueue(job: () => Promise<void>): Promise<void> {
    const done = this.queue.then(job);
    this.queue = done.catch(() => undefined);
    return done;
  }

  private async write(id = this.id ?? randomUUID()): Promise<void> {
    const replies = replyIdsOf(this.tree);
    const { found, isWritten } = await this.store.update(id, (file) => this.toWrite(id, file));
    if (found === 'newer') await this.write(randomUUID());
    else if (!isWritten) this.noteDeleted();
    else {
      if (found === 'absent' && this.id !== undefined) this.onNews(id === this.id ? 'restored' : 'copied');
      this.id = id;
      this.saved = new Set([...this.saved, ...replies]);
      this.isDeleted = false;
    }
  }

  private toWrite(id: string, found: Decoded | undefined): SavedConversation | undefined {
    if (found?.kind === 'newer') return undefined;
    const file = found?.kind === 'sound' ? found.content : undefined;
    if (file) this.takeIn(file);
    const hasNewReply = this.tree.replies.some((reply) => !this.saved.has(reply.id));
    // Only going on with a deleted conversation brings it back, and not paging or the end of a reply that had begun.
    if (!found && !hasNewReply && id === this.id) return undefined;
    const updatedAt = file && !hasNewReply ? file.updatedAt : new Date().toISOString();
    return { title: this.title, updatedAt, tree: this.tree };
  }

  private takeIn({ title, tree }: SavedConversation): void {
    const known = replyIdsOf(this.tree);
    this.tree.merge(tree);
    this.title = title;
    this.saved = replyIdsOf(tree);
    this.isDeleted = false;
    for (const { reply } of this.tree.turns) known.add(reply.id);
    if (tree.replies.some(({ id }) => !known.has(id))) this.onNews('branched');
  }

  private noteDeleted(): void {
    if (!this.isDeleted) this.onNews('deleted');
    this.isDeleted = true;
  }
}

const replyIdsOf = ({ replies }: TurnTree): Set<string> => new Set(replies.map(({ id }) => id));
