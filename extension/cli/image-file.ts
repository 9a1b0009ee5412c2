import { readFile, stat } from 'node:fs/promises';
import { formatBytes } from '../base/bytes';
import { codeOf, InputError, messageOf } from '../errors/errors';
import { UsageError } from '../errors/usage-error';
import { maxImageBytes } from '../protocol/engine-api';

/** An image as a message takes it. Whether it is one is for the engine to say. */
export async function readImageFile(path: string): Promise<{ data: string }> {
  try {
    const stats = await stat(path);
    if (!stats.isFile()) throw new UsageError(`${path} is not a file. Choose a PNG, JPEG, GIF or BMP image.`);
    if (stats.size > maxImageBytes) {
      const sizes = `${formatBytes(stats.size)}. Scale it down to at most ${formatBytes(maxImageBytes)}`;
      throw new UsageError(`The image ${path} is too large: it has ${sizes}.`);
    }
    return { data: await readFile(path, 'base64') };
  } catch (error) {
    if (error instanceof InputError) throw error;
    const cause = codeOf(error) === 'ENOENT' ? 'does not exist' : `cannot be read (${messageOf(error)})`;
    throw new UsageError(`The image ${path} ${cause}. Check the path, or choose another file.`);
  }
}
