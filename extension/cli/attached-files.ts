import { extname, resolve } from 'node:path';
import { isImagePath, textAttachment } from '../chat/attachments';
import { assertAttachable, assertSize } from '../chat/limits';
import type { Attachment } from '../chat/turn';
import { UsageError } from '../errors/usage-error';
import { localFiles } from '../privacy/files';
import { Privacy } from '../privacy/privacy';
import { holdsPrivateKey } from '../privacy/secrets';
import { readText, readTextFile } from './read-text';

export const standardInput = '-';

const checkSize = (name: string, bytes: number): void => assertSize(name, bytes, 'text');

/** With the chat panel's limits. What the panel would ask about is refused, since a script cannot be asked. */
export async function readAttachments(paths: string[]): Promise<Attachment[]> {
  const privacy = new Privacy(localFiles);
  const attachments: Attachment[] = [];
  for (const path of new Set(paths)) {
    const isPiped = path === standardInput;
    const name = isPiped ? 'standard input' : path;
    if (isImagePath(path)) throw new UsageError(`${path} is an image. Give it as --image.`);
    const text = await (isPiped ? readText(process.stdin, name, checkSize) : readTextFile(path, checkSize));
    if (holdsPrivateKey(text)) throw new UsageError(`There is a private key in ${name}. Take it out, and try again.`);
    const exclusion = isPiped ? undefined : await privacy.exclusionOf(resolve(path));
    if (exclusion) throw new UsageError(`${path}: ${exclusion} To attach it anyway, pipe it to --file -.`);
    attachments.push(textAttachment({ kind: 'file', name, language: extname(path).slice(1), text }));
    assertAttachable(attachments);
  }
  return attachments;
}
