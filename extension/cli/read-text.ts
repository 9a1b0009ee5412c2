import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { legacyHookDecode as decode } from '@exodus/bytes/encoding-lite.js';
import { codeOf, InputError, messageOf } from '../errors/errors';
import { UsageError } from '../errors/usage-error';

/** Throws if that is too much. */
type SizeCheck = (name: string, bytes: number) => void;

export async function readTextFile(path: string, checkSize: SizeCheck): Promise<string> {
  try {
    const stats = await stat(path);
    if (stats.isDirectory()) throw new UsageError(`${path} is a folder. Name a source file.`);
    checkSize(path, stats.size);
    return await readText(createReadStream(path), path, checkSize);
  } catch (error) {
    if (error instanceof InputError) throw error;
    if (codeOf(error) === 'ENOENT') throw new UsageError(`${path} does not exist. Check the path.`);
    throw new UsageError(`${path} cannot be read (${messageOf(error)}). Check its permissions.`);
  }
}

/** A pipe or a device tells no size, and may never end. */
export async function readText(stream: Readable, name: string, checkSize: SizeCheck): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    checkSize(`The start of ${name} alone`, (bytes += chunk.length));
    chunks.push(chunk);
  }
  const text = decode(Buffer.concat(chunks));
  if (text.includes('\0')) throw new UsageError(`${name} is not text. Name a text file, saved as UTF-8.`);
  return text;
}
