import { lstat, open, stat, type FileHandle } from 'node:fs/promises';
import { formatBytes } from '../../base/bytes';
import { codeOf, InputError, messageOf } from '../../errors/errors';
import { withoutPiece } from '../pieces';
import { Cursor, DamagedHeaderError, OversizedHeaderError, ShortHeaderError } from './cursor';
import { readHeader, UnsupportedTypeError, type GgufHeader } from './header';

export interface GgufFile extends GgufHeader {
  path: string;
  bytes: number;
}

/** Reads the header of a whole GGUF file. Anything else is an InputError that says what the file is instead. */
export async function readGgufFile(path: string): Promise<GgufFile> {
  try {
    const bytes = await sizeOfFile(path);
    if (withoutPiece(path) !== path) {
      const remedy = `Join all its pieces in order, as cat does, into ${withoutPiece(path)}.`;
      throw new InputError(`${path} is one piece of a file that was cut up. ${remedy}`);
    }
    const handle = await open(path);
    const header = await readIfGguf(handle, path, bytes).finally(() => handle.close());
    if (bytes < header.fileBytes) {
      const share = Math.floor((100 * bytes) / header.fileBytes);
      const sizes = `${formatBytes(bytes)} of ${formatBytes(header.fileBytes)}`;
      throw new InputError(`${path} is cut off at ${share}% (${sizes}). Download it again.`);
    }
    return { ...header, path, bytes };
  } catch (error) {
    throw explain(error, path);
  }
}

/** Before opening, because opening a pipe would wait for a writer. */
async function sizeOfFile(path: string): Promise<number> {
  const stats = await stat(path).catch(async (error: unknown) => {
    if (codeOf(error) !== 'ENOENT' || !(await lstat(path)).isSymbolicLink()) throw error;
    throw new InputError(`${path} is a link to a file that is gone. Connect its drive, or download it again.`);
  });
  if (stats.isDirectory()) throw new InputError(`${path} is a folder. Choose a .gguf file.`);
  if (!stats.isFile()) throw new InputError(`${path} is not a regular file. Choose a .gguf file.`);
  if (stats.size === 0) throw new InputError(`${path} is empty. Download it again.`);
  return stats.size;
}

/** Enough to tell one format from another. */
const signatureBytes = 64;

async function readIfGguf(handle: FileHandle, path: string, bytes: number): Promise<GgufHeader> {
  const cursor = new Cursor(handle, bytes);
  const otherFormat = describeOtherFormat(await cursor.peek(Math.min(bytes, signatureBytes)));
  if (otherFormat) throw new InputError(`${path} ${otherFormat}`);
  return readHeader(cursor);
}

function describeOtherFormat(start: Buffer): string | undefined {
  const text = start.toString('latin1', 0, signatureBytes);
  if (text.startsWith('GGUF')) return start.length < 8 ? undefined : describeOtherVersion(start.readUInt32LE(4));
  if (text.startsWith('version https://git-lfs')) {
    return 'is a Git LFS pointer, not the file that it stands for. Run "git lfs pull" in its repository.';
  }
  if (text.startsWith('\0\0\0\0{', 4)) {
    return "is a safetensors file, not GGUF. Download a GGUF version, or convert it with llama.cpp's scripts.";
  }
  if (/^\s*<(!doctype|html)/i.test(text)) {
    return 'is a web page, not a GGUF file. Download the file itself, through the download link on that page.';
  }
  return 'is not a GGUF file. Choose a model in the GGUF format; its name usually ends in .gguf.';
}

function describeOtherVersion(version: number): string | undefined {
  if (version === 2 || version === 3) return undefined;
  if (version !== 0 && version % 2 ** 24 === 0) return 'is a big-endian GGUF file. Download the little-endian one.';
  return `has GGUF version ${version}, and only 2 and 3 can be read. Download a current conversion.`;
}

function explain(error: unknown, path: string): unknown {
  if (error instanceof ShortHeaderError) {
    return new InputError(`${path} is cut off within its header. Download it again.`);
  }
  if (error instanceof OversizedHeaderError) {
    const remedy = 'It is probably damaged: download it again, or choose another conversion.';
    return new InputError(`${path} has too large a header: ${error.message}. ${remedy}`);
  }
  if (error instanceof DamagedHeaderError) {
    return new InputError(`${path} has a damaged header: ${error.message}. Download it again.`);
  }
  if (error instanceof UnsupportedTypeError) {
    return new InputError(
      `${path} has an unsupported tensor type: ${error.message}. It was made for a fork or another version of ` +
        'llama.cpp. Choose a standard quantisation, such as Q4_K_M.',
    );
  }
  switch (codeOf(error)) {
    case undefined:
      return error;
    case 'ENOENT':
    case 'ENOTDIR':
      return new InputError(`${path} does not exist. Check the path, or choose another file.`, { cause: error });
    case 'EACCES':
    case 'EPERM':
      return new InputError(`${path} cannot be read: permission denied. Give your user read access to it.`);
    default:
      return new InputError(`${path} cannot be read (${messageOf(error)}). Check the path and its drive.`);
  }
}
