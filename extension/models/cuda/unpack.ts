import { createReadStream, createWriteStream } from 'node:fs';
import { join, posix } from 'node:path';
import { pipeline } from 'node:stream/promises';

interface Wanted {
  /** By name alone, wherever the archive has them. */
  files: string[];
  into: string;
  signal?: AbortSignal;
}

/** Takes files out of an npm tarball or a Python wheel. */
export function unpack(archive: string, wanted: Wanted): Promise<void> {
  return archive.endsWith('.tgz') ? unpackTarball(archive, wanted) : unpackZip(archive, wanted);
}

async function unpackTarball(archive: string, { files, into, signal }: Wanted): Promise<void> {
  const { Parser } = await import('tar');
  const writes: Promise<void>[] = [];
  const parser = new Parser({
    strict: true,
    filter: (path) => files.includes(posix.basename(path)),
    onReadEntry(entry) {
      const write = pipeline(entry, createWriteStream(join(into, posix.basename(entry.path))), { signal });
      write.catch((error: unknown) => parser.abort(error as Error));
      writes.push(write);
    },
  });
  await pipeline(createReadStream(archive), parser as NodeJS.WritableStream, { signal });
  await Promise.all(writes);
}

async function unpackZip(archive: string, { files, into, signal }: Wanted): Promise<void> {
  const zip = await (await import('yauzl')).openPromise(archive);
  for await (const entry of zip.eachEntry()) {
    const name = posix.basename(entry.fileName);
    if (!files.includes(name)) continue;
    await pipeline(await zip.openReadStreamPromise(entry), createWriteStream(join(into, name)), { signal });
  }
}
