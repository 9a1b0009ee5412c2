import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { parseGgufShardFilename } from '@huggingface/gguf';
import { InputError } from '../errors/errors';
import { readGgufFile, type GgufFile } from './gguf/file';

/** All the files of the model that `given` is a part of, in order. Most models have one. */
export async function readParts(given: GgufFile): Promise<GgufFile[]> {
  const { part, count } = placeOf(given);
  if (count <= 1) return [given];

  const paths = pathsOfParts(given.path, part, count);
  const missing = paths.filter((path) => !existsSync(path)).map((path) => basename(path));
  if (missing.length > 0) {
    const more = missing.length > namedParts ? ` and ${missing.length - namedParts} more` : '';
    const names = missing.slice(0, namedParts).join(', ') + more;
    throw new InputError(
      `${given.path} is one of ${count} parts, and ${names} ${missing.length > 1 ? 'are' : 'is'} missing. ` +
        'Download all parts into the same folder.',
    );
  }

  // One at a time, since some models have a file for each tensor.
  const parts: GgufFile[] = [];
  for (const [index, path] of paths.entries()) {
    const file = index + 1 === part ? given : await readGgufFile(path);
    const place = placeOf(file);
    if (place.part !== index + 1 || place.count !== count) {
      throw new InputError(`${path} is not part ${index + 1} of ${count}, as its name says. Download it again.`);
    }
    parts.push(file);
  }
  return parts;
}

/** Of the missing ones, in a message. */
const namedParts = 5;

/** llama.cpp finds the parts by name alone. */
function pathsOfParts(path: string, part: number, count: number): string[] {
  const name = parseGgufShardFilename(path);
  if (name && Number(name.shard) === part && Number(name.total) === count) {
    return Array.from({ length: count }, (_, index) => name.prefix + suffix(index + 1, count));
  }
  throw new InputError(
    `${path} is part ${part} of ${count} of a model, but is not named so. ` +
      `Rename it to end in ${suffix(part, count)}, with the other parts beside it.`,
  );
}

function placeOf({ metadata }: GgufFile): { part: number; count: number } {
  return { part: (Number(metadata.get('split.no')) || 0) + 1, count: Number(metadata.get('split.count')) || 1 };
}

function suffix(part: number, count: number): string {
  return `-${String(part).padStart(5, '0')}-of-${String(count).padStart(5, '0')}.gguf`;
}
