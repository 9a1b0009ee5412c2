import { readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';

/** Deep enough for any tool's layout. A user may name a whole drive. */
const maxDepth = 8;

/** Follows links, each folder once. Hidden entries are skipped: unfinished downloads are among them. */
export async function filesBelow(folder: string, seen = new Set<string>(), depth = 0): Promise<string[]> {
  const real = await realpath(folder);
  if (seen.has(real) || depth > maxDepth) return [];
  seen.add(real);

  const found: string[] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.name.startsWith('.')) continue;
    const path = join(folder, entry.name);
    const target = entry.isSymbolicLink() ? await stat(path).catch(() => entry) : entry;
    // A folder such as lost+found is closed to the user, and must not hide the rest.
    found.push(...(target.isDirectory() ? await filesBelow(path, seen, depth + 1).catch(() => []) : [path]));
  }
  return found.sort();
}
