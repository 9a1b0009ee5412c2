import { createHash } from 'node:crypto';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../../errors/errors';
import { writeAtomically } from '../../platform/replace-file';
import { type Asked, askedSchema } from '../turn';
import { withoutPrivate } from '../withhold';
import { ensureFolder, setAside, unlessAbsent } from './files';
import { decodeVersioned } from './versioned-json';

/** What has not been asked yet. The question is empty if there are only attachments. */
export type Draft = Asked;

/** Every later release must read the files of this one. `test/unit/chat/draft-1.json` is such a file. */
const formatVersion = 1;

/** One window's draft, in a folder that all windows share. It stays however old it is, and an empty one has no file. */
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
    const found = decodeVersioned(text, [askedSchema]);
    if (found.kind === 'sound') return found.content;
    if (found.kind === 'newer')
      throw new InputError({ code: 'newerFormat', path: this.path, found: found.version, known: formatVersion });
    this.onSetAside(await setAside(this.path));
    return undefined;
  }

  async write(draft: Draft): Promise<void> {
    if (draft.question === '' && draft.attachments.length === 0) return rm(this.path, { force: true });
    const attachments = draft.attachments.map(withoutPrivate);
    await ensureFolder(this.folder);
    await writeAtomically(this.path, JSON.stringify({ version: formatVersion, ...draft, attachments }));
  }
}
