// A loaded model's files stay mapped. If one is written to, the weights change under the engine, and if one is cut
// short, the next step that reads past its end kills the process.

import { statSync } from 'node:fs';

/** By path: what tells one content of the file from another, without reading it. */
export type FileStamps = Record<string, string>;

export const stampFiles = (paths: string[]): FileStamps =>
  Object.fromEntries(paths.map((path) => [path, stampOf(path) ?? '']));

/** One that has been deleted or moved does not count, since its mapping stays as it was. */
export const findChangedFile = (stamps: FileStamps): string | undefined =>
  Object.keys(stamps).find((path) => (stampOf(path) ?? stamps[path]) !== stamps[path]);

function stampOf(path: string): string | undefined {
  try {
    const { size, mtimeMs } = statSync(path);
    return `${size}@${mtimeMs}`;
  } catch {
    return undefined;
  }
}
