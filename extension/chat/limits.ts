import { formatBytes } from '../base/bytes';
import { InputError } from '../errors/errors';
import { maxImageBytes } from '../protocol/engine-api';
import { excessOfImages, excessOfText } from '../protocol/limits';
import { textOf, type Asked, type Attachment } from './turn';
import type { TurnTree } from './turn-tree';

/** Of one file. About as much as the largest contexts hold. */
const maxTextBytes = 2 ** 20;
/** Of one question. */
const maxAttachments = 100;

/** Takes a size, so that a huge file is refused before it is read. */
export function assertSize(name: string, bytes: number, kind: 'text' | 'image'): void {
  const [limit, remedy] =
    kind === 'image' ? [maxImageBytes, 'Scale it down.'] : [maxTextBytes, 'Select a part of it, and attach that.'];
  if (bytes > limit) {
    throw new InputError(`${name} is ${formatBytes(bytes)}, and the limit is ${formatBytes(limit)}. ${remedy}`);
  }
}

/** Throws unless one question can have all of these. */
export function assertAttachable(attachments: Attachment[]): void {
  if (attachments.length > maxAttachments) {
    throw new InputError(`A question can have ${maxAttachments} attachments. Attach fewer, or ask in several parts.`);
  }
  const excess = excessOf([], attachments);
  if (excess) throw new InputError(`The attachments would have ${excess}. Attach fewer.`);
}

/** Throws unless a conversation can go on with this question. Every version counts, since all are in one file. */
export function assertRoom({ questions, replies }: TurnTree, next: Asked): void {
  const texts = [
    ...questions.map(({ question }) => question),
    ...replies.flatMap((reply) => [textOf(reply), textOf(reply, 'reasoning')]),
  ];
  const attachments = [...new Set([...questions, next].flatMap((asked) => asked.attachments))];
  const excess = excessOf([...texts, next.question], attachments);
  if (excess) throw new InputError(`This conversation would have ${excess}. Start a new chat, or attach less.`);
}

/** Completes "It has …", if that is more than the engine takes. */
function excessOf(texts: string[], attachments: Attachment[]): string | undefined {
  let characters = texts.reduce((sum, text) => sum + text.length, 0);
  let imageBytes = 0;
  for (const attachment of attachments) {
    if (attachment.kind === 'image') imageBytes += Buffer.byteLength(attachment.data ?? '', 'base64');
    else characters += attachment.text?.length ?? 0;
  }
  return excessOfText(characters) ?? excessOfImages(imageBytes);
}
