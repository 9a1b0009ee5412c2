import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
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
  const text = decode(Buffer.concat(chunks), name);
  if (!text.includes('\0')) return text;
  throw new UsageError(`${name} is not text, or has an encoding such as UTF-16 without a byte-order mark. ${remedy}`);
}

/** Each as soon as it is whole. */
export async function* readLines(stream: Readable, name: string): AsyncGenerator<string> {
  // Latin-1 keeps the bytes as they are.
  for await (const line of createInterface(stream.setEncoding('latin1')))
    yield decode(Buffer.from(line, 'latin1'), name);
}

const remedy = 'Save it as UTF-8.';

function decode(bytes: Buffer, name: string): string {
  const encoding = (getBOMEncoding(bytes) ?? 'utf-8').toUpperCase();
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new UsageError(
      `${name} is not valid ${encoding}. It has another encoding, such as Latin-1 or Shift-JIS, or is not text. ${remedy}`,
    );
  }
}
