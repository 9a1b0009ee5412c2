import { randomUUID } from 'node:crypto';
import { readdir, readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { conversationId } from '../../protocol/chat-view';
import { InputError } from '../../protocol/errors';
import { withLock } from '../../system/lock';
import { unfinishedEnding, writeAtomically } from '../../system/write-atomically';
import type { Turn } from '../turn';
import { ensureFolder, isLeftover, setAside, unlessAbsent } from './files';
import { decode, encode, formatVersion, titleOf, type Decoded, type SavedConversation } from './format';
import { describeNewer } from './versioned-json';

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
      if (isLeftover(name, stats)) await rm(path, { force: true });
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
      const conversation = found.content;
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
    await ensureFolder(this.folder);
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
    this.onSetAside(await setAside(this.pathOf(id)));
    return undefined;
  }

  private unlessNewer(id: string, found: Decoded | undefined): SavedConversation | undefined {
    if (found?.kind !== 'newer') return found?.kind === 'sound' ? found.content : undefined;
    throw new InputError(describeNewer(this.pathOf(id), found.version, formatVersion));
  }

  private async locked<Result>(id: string, work: () => Promise<Result>): Promise<Result> {
    await ensureFolder(this.folder);
    return withLock(`${this.pathOf(id)}.lock`, work);
  }

  private pathOf(id: string): string {
    if (!conversationId.test(id)) throw new InputError(`"${id}" does not name a conversation.`);
    return join(this.folder, `${id}.json`);
  }
}
