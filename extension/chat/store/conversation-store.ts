import { readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../../errors/errors';
import { withLock } from '../../platform/lock';
import { unfinishedEnding, writeAtomically } from '../../platform/replace-file';
import { conversationId } from '../../protocol/chat-view';
import { ensureFolder, namesIn, setAside, sweep, unlessAbsent } from './files';
import { decode, type Decoded, encode, formatVersion, type SavedConversation } from './format';

export interface Listed {
  id: string;
  /** Changes whenever the file does. */
  stamp: string;
}

interface Update {
  found: Decoded['kind'] | 'absent';
  isWritten: boolean;
}

/** A folder with a file for each conversation, which any number of windows may share. A file is only ever replaced whole. */
export class ConversationStore {
  /** `onSetAside` is told the new path of each damaged file. */
  constructor(
    readonly folder: string,
    private readonly onSetAside: (path: string, id: string) => void,
  ) {}

  async list(): Promise<Listed[]> {
    await sweep(this.folder);
    const listed: Listed[] = [];
    for (const name of await namesIn(this.folder)) {
      const id = name.replace(/\.json$/, '');
      const stamp = id !== name && conversationId.test(id) ? await this.stampOf(id) : undefined;
      if (stamp !== undefined) listed.push({ id, stamp });
    }
    return listed;
  }

  /** Undefined if there is no such file. */
  async stampOf(id: string): Promise<string | undefined> {
    const stats = await unlessAbsent(stat(this.pathOf(id)));
    return stats?.isFile() ? `${stats.ino} ${stats.mtimeMs} ${stats.size}` : undefined;
  }

  /** What the file holds, which is left as it is. Undefined if there is none. */
  async look(id: string): Promise<Decoded | undefined> {
    const text = await unlessAbsent(readFile(this.pathOf(id), 'utf8'));
    return text === undefined ? undefined : decode(text);
  }

  /** Undefined if it is gone, or was damaged. */
  async read(id: string): Promise<SavedConversation | undefined> {
    const found = await this.look(id);
    // Another window may be about to replace it with a sound one.
    return this.unlessNewer(id, found?.kind === 'damaged' ? await this.locked(id, () => this.examine(id)) : found);
  }

  /** Writes what `change` makes of the file, if anything, while no other window can. A damaged file is set aside first. */
  update(id: string, change: (found: Decoded | undefined) => SavedConversation | undefined): Promise<Update> {
    return this.locked(id, async () => {
      const found = await this.examine(id);
      const changed = change(found);
      if (changed) await writeAtomically(this.pathOf(id), encode(changed));
      return { found: found?.kind ?? 'absent', isWritten: changed !== undefined };
    });
  }

  /** Null goes back to the title that the first question gives. */
  async rename(id: string, title: string | null): Promise<void> {
    await this.update(id, (found) => {
      const conversation = this.unlessNewer(id, found);
      return conversation && { ...conversation, title };
    });
  }

  async delete(id: string): Promise<void> {
    this.unlessNewer(id, await this.look(id));
    const remove = async (): Promise<void> => {
      const isLeftover = (name: string): boolean => name.startsWith(`${id}.json.`) && name.endsWith(unfinishedEnding);
      const leftovers = (await namesIn(this.folder)).filter(isLeftover);
      for (const name of [`${id}.json`, ...leftovers]) await rm(join(this.folder, name), { force: true });
    };
    // The lock keeps a save that is under way from bringing the file back, but a full disk has no room for one.
    await this.locked(id, remove).catch(remove);
  }

  /** Sets a damaged file aside, so the caller must hold its lock. */
  private async examine(id: string): Promise<Decoded | undefined> {
    const found = await this.look(id);
    if (found?.kind === 'damaged') this.onSetAside(await setAside(this.pathOf(id)), id);
    return found;
  }

  private unlessNewer(id: string, found: Decoded | undefined): SavedConversation | undefined {
    if (found?.kind !== 'newer') return found?.kind === 'sound' ? found.content : undefined;
    throw new InputError({ code: 'newerFormat', path: this.pathOf(id), found: found.version, known: formatVersion });
  }

  private async locked<Result>(id: string, work: () => Promise<Result>): Promise<Result> {
    await ensureFolder(this.folder);
    return withLock(this.pathOf(id), work);
  }

  private pathOf(id: string): string {
    if (!conversationId.test(id)) throw new InputError({ code: 'badConversationId', id });
    return join(this.folder, `${id}.json`);
  }
}
