import { InputError } from '../errors/errors';
import { imageTypeOf } from './image-type';
import { assertSize } from './limits';
import type { ImageAttachment, TextAttachment } from './turn';

const maxProblems = 100;

export interface Problem {
  uri: string;
  path: string;
  /** From 1. */
  line: number;
  severity: 'error' | 'warning';
  message: string;
}

/** WebP and the like are among them, so that they get the message of an image and not that of a binary file. */
export const isImagePath = (path: string): boolean => /\.(png|jpe?g|gif|bmp|webp|avif|heic|tiff?)$/i.test(path);

/** `data` is the file in base64. */
export function imageAttachment(name: string, data: string): ImageAttachment {
  assertSize(name, Buffer.byteLength(data, 'base64'), 'image');
  if (!imageTypeOf(data)) throw new InputError({ code: 'notAnImage', name });
  return { kind: 'image', name, data };
}

export function textAttachment(attachment: TextAttachment & { text: string }): TextAttachment {
  const { name, text } = attachment;
  assertSize(name, Buffer.byteLength(text), 'text');
  if (text.includes('\0')) throw new InputError({ code: 'notText', name });
  return { ...attachment, text: text.replaceAll('\r\n', '\n') };
}

/** Errors first. */
export function problemsAttachment(problems: Problem[]): TextAttachment {
  const listed = problems
    .toSorted((one, other) => Number(other.severity === 'error') - Number(one.severity === 'error'))
    .slice(0, maxProblems);
  const lines = listed.map(({ path, line, severity, message }) => `${path}:${line}: ${severity}: ${message}`);
  const count = lines.length < problems.length ? `${lines.length} of ${problems.length}` : lines.length;
  const sources = [...new Set(listed.map(({ uri }) => uri))];
  return textAttachment({
    kind: 'problems',
    name: `Problems (${count})`,
    language: '',
    text: lines.join('\n'),
    sources,
  });
}
