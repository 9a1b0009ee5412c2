import * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { formatBytes } from '../../protocol/bytes';
import { InputError, messageOf } from '../../protocol/errors';
import { maxSnapshotBytes, snapshotSchema, type Snapshot } from '../../protocol/snapshot';

/** A file in any of the editor's file systems. */
export interface ReadableFile {
  name: string;
  size(): PromiseLike<number>;
  read(): PromiseLike<Uint8Array>;
}

const knownVersion = snapshotSchema.shape.version.value;

/** Throws an `InputError` for a file that is too large, of a newer format, or damaged. */
export async function readSnapshotFile(file: ReadableFile): Promise<Snapshot> {
  const size = await file.size();
  if (size > maxSnapshotBytes) {
    throw new InputError(
      `${file.name} is ${formatBytes(size)}, and the inspector opens snapshots of up to ` +
        `${formatBytes(maxSnapshotBytes)}. Save one for fewer devices, or read the table of "shardscope graph".`,
    );
  }

  const damaged = (cause: string): InputError =>
    new InputError(`${file.name} is damaged, or is not a snapshot: ${cause}. Save the snapshot again.`);
  const text = new TextDecoder().decode(await file.read());
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw damaged(messageOf(error));
  }

  const version = z.object({ version: z.int() }).safeParse(json).data?.version ?? knownVersion;
  if (version > knownVersion) {
    throw new InputError(
      `${file.name} has format version ${version}, and this Shardscope reads version ${knownVersion}. Update the extension.`,
    );
  }

  const result = snapshotSchema.safeParse(json);
  if (result.success) return result.data;
  const [{ path, message } = { path: [], message: '' }] = result.error.issues;
  throw damaged(path.length > 0 ? `${toDotPath(path)}: ${message}` : message);
}
