import { createHash } from 'node:crypto';
import { readdir, readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../../protocol/errors';
import { writeAtomically } from '../../system/write-atomically';
import { turnSchema, type Turn } from '../turn';
import { withoutPrivate } from '../withhold';
import { ensureFolder, isLeftover, setAside, unlessAbsent } from './files';
import { decodeVersioned, describeNewer } from './versioned-json';

/** What has not been asked yet. The question is empty if there are only attachments. */
export type Draft = Pick<Turn, 'question' | 'attachments'>;

/** Every later release must read the files of this one. `test/unit/chat/draft-1.json` is such a file. */
const formatVersion = 1;
const draftSchema = turnSchema.pick({ question: true, attachments: true });

/** Nothing tells that a window has closed for good. */
const abandonedMilliseconds = 90 * 24 * 3_600_000;

/** One window's draft, in a folder that all windows share. There is no file while the draft is empty. */
export class DraftFile {
  private readonly path: string;

  /** `window` is any text that is the same after a reload, and that no other open window has. */
  constructor(
    readonly folder: string,
    window: string,
    private readonly onSetAside: (path: string) => void,
  ) {
    this.path = join(folder, `${createHash('sha256').update(window).digest('hex').slice(0, 32)}.json`);
  }

  /** Undefined if there is none, or it was damaged. */
  async read(): Promise<Draft | undefined> {
    const text = await unlessAbsent(readFile(this.path, 'utf8'));
    if (text === undefined) return undefined;
    const found = decodeVersioned(text, formatVersion, draftSchema);
    if (found.kind === 'sound') return found.content;
    if (found.kind === 'newer') throw new InputError(describeNewer(this.path, found.version, formatVersion));
    this.onSetAside(await setAside(this.path));
    return undefined;
  }

  async write(draft: Draft): Promise<void> {
    if (draft.question === '' && draft.attachments.length === 0) return rm(this.path, { force: true });
    await ensureFolder(this.folder);
    await writeAtomically(this.path, JSON.stringify({ version: formatVersion, ...withoutPrivate(draft) }));
  }

  /** Deletes what other windows left long ago. */
  async sweep(): Promise<void> {
    for (const name of (await unlessAbsent(readdir(this.folder))) ?? []) {
      const path = join(this.folder, name);
      const stats = path === this.path ? undefined : await unlessAbsent(stat(path));
      if (!stats?.isFile()) continue;
      if (isLeftover(name, stats) || Date.now() - stats.mtimeMs > abandonedMilliseconds)
        await rm(path, { force: true });
    }
  }
}
