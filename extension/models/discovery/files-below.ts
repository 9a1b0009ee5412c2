import { opendir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { searchLimits } from '../limits';

export interface Listing {
  /** In order. */
  files: string[];
  /** False if the search stopped at its limit of entries. */
  isComplete: boolean;
}

/** Unfinished downloads are among the hidden entries, and deleted models in Windows' `$RECYCLE.BIN`. */
const hidden = /^[.$]/;

/** Follows links, each folder once. It goes level by level, so a search that stops early has the nearest files. */
export async function filesBelow(root: string): Promise<Listing> {
  const files: string[] = [];
  const seen = new Set<string>();
  const waiting = [{ folder: root, depth: 0 }];
  let entries = 0;

  for (const { folder, depth } of waiting) {
    // Windows cannot resolve a path on some virtual and network drives.
    const real = await realpath(folder).catch(() => folder);
    if (seen.has(real)) continue;
    seen.add(real);
    try {
      for await (const entry of await opendir(folder, { bufferSize: 256 })) {
        if (++entries > searchLimits.entries) return { files: files.sort(), isComplete: false };
        if (hidden.test(entry.name)) continue;
        const path = join(folder, entry.name);
        const target = entry.isSymbolicLink() ? await stat(path).catch(() => entry) : entry;
        if (!target.isDirectory()) files.push(path);
        else if (depth < searchLimits.depth) waiting.push({ folder: path, depth: depth + 1 });
      }
    } catch (error) {
      // A folder such as lost+found is closed to the user, and must not hide the rest.
      if (depth === 0) throw error;
    }
  }
  return { files: files.sort(), isComplete: true };
}
