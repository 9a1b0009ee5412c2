import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { conversationId } from '../../protocol/chat-view';
import { codeOf, InputError } from '../../protocol/errors';
import { withLock } from '../../system/lock';
import { unfinishedEnding, writeAtomically } from '../../system/write-atomically';
import type { Turn } from '../turn';
import { decode, encode, formatVersion, titleOf, type Decoded, type SavedConversation } from './format';

/** Where a conversation is saved, and which state of it a window has seen. */
export interface Bookmark {
  id: string;
  revision: string;
}

export interface Listed {
  id: string;
  /** Changes whenever the file does. */
  stamp: string;
}

/** No write takes this long, so an unfinished file of this age is that of a killed process. */
const abandonedMilliseconds = 3_600_000;

/**
 * A folder with a file for each conversation, which any number of windows may share. A file is only ever replaced
 * whole, and only by a window that has seen all of its turns.
 */
export class ConversationStore {
  /** `onSetAside` is told the new path of each damaged file. */
  constructor(
    readonly folder: string,
    private readonly onSetAside: (path: string) => void,
  ) {}

  async list(): Promise<Listed[]> {
    const listed: Listed[] = [];
    for (const name of (await unlessAbsent(readdir(this.folder))) ?? []) {
      const path = join(this.folder, name);
      const stats = await unlessAbsent(stat(path));
      if (!stats?.isFile()) continue;
      const id = name.replace(/\.json$/, '');
      if (id !== name && conversationId.test(id))
        listed.push({ id, stamp: `${stats.ino} ${stats.mtimeMs} ${stats.size}` });
      const isAbandoned = name.endsWith(unfinishedEnding) && Date.now() - stats.mtimeMs > abandonedMilliseconds;
      if (isAbandoned) await rm(path, { force: true });
    }
    return listed;
  }

  /** Undefined if it is gone, or was damaged. */
  async read(id: string): Promise<SavedConversation | undefined> {
    const found = await this.look(id);
    // Another window may be about to replace it with a sound one.
    return this.unlessNewer(id, found?.kind === 'damaged' ? await this.locked(id, () => this.examine(id)) : found);
  }

  /** If another window or a newer release has written since `seen`, their file stays, and the result has a new id. */
  async save(turns: readonly Turn[], seen?: Bookmark): Promise<Bookmark> {
    if (!seen) return this.write(randomUUID(), null, turns);
    return this.locked(seen.id, async () => {
      const found = await this.examine(seen.id);
      if (!found) return this.write(seen.id, null, turns);
      if (found.kind === 'newer') return this.write(randomUUID(), null, turns);
      const { conversation } = found;
      if (conversation.revision === seen.revision) return this.write(seen.id, conversation.title, turns);
      return this.write(randomUUID(), `${titleOf(conversation)} (copy)`, turns);
    });
  }

  /** Null goes back to the title that the first question gives. */
  async rename(id: string, title: string | null): Promise<void> {
    await this.locked(id, async () => {
      const conversation = this.unlessNewer(id, await this.examine(id));
      if (conversation) await writeAtomically(this.pathOf(id), encode({ ...conversation, title }));
    });
  }

  /** Takes no lock, so that it works on a full disk. */
  async delete(id: string): Promise<void> {
    this.unlessNewer(id, await this.look(id));
    const names = (await unlessAbsent(readdir(this.folder))) ?? [];
    const leftovers = names.filter((name) => name.startsWith(`${id}.json.`) && name.endsWith(unfinishedEnding));
    for (const name of [`${id}.json`, ...leftovers]) await rm(join(this.folder, name), { force: true });
  }

  private async write(id: string, title: string | null, turns: readonly Turn[]): Promise<Bookmark> {
    const revision = randomUUID();
    const text = encode({ title, updatedAt: new Date().toISOString(), revision, turns: [...turns] });
    await this.ensureFolder();
    await writeAtomically(this.pathOf(id), text);
    return { id, revision };
  }

  private async look(id: string): Promise<Decoded | undefined> {
    const text = await unlessAbsent(readFile(this.pathOf(id), 'utf8'));
    return text === undefined ? undefined : decode(text);
  }

  /** Sets a damaged file aside, so the caller must hold its lock. */
  private async examine(id: string): Promise<Exclude<Decoded, { kind: 'damaged' }> | undefined> {
    const found = await this.look(id);
    if (found?.kind !== 'damaged') return found;
    const aside = `${this.pathOf(id)}.${randomUUID().slice(0, 8)}.damaged`;
    await rename(this.pathOf(id), aside);
    this.onSetAside(aside);
    return undefined;
  }

  private unlessNewer(id: string, found: Decoded | undefined): SavedConversation | undefined {
    if (found?.kind !== 'newer') return found?.kind === 'sound' ? found.conversation : undefined;
    throw new InputError(
      `${this.pathOf(id)} has format ${found.version}, and this Shardscope reads up to format ${formatVersion}. ` +
        'It is left as it is. Update Shardscope to open it.',
    );
  }

  private async locked<Result>(id: string, work: () => Promise<Result>): Promise<Result> {
    await this.ensureFolder();
    return withLock(`${this.pathOf(id)}.lock`, work);
  }

  private async ensureFolder(): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
  }

  private pathOf(id: string): string {
    if (!conversationId.test(id)) throw new InputError(`"${id}" does not name a conversation.`);
    return join(this.folder, `${id}.json`);
  }
}

async function unlessAbsent<Result>(pending: Promise<Result>): Promise<Result | undefined> {
  try {
    return await pending;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}
