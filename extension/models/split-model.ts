import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { parseGgufShardFilename } from '@huggingface/gguf';
import { InputError } from '../errors/errors';
import { type GgufFile, readGgufFile } from './gguf/file';

/** All the files of the model that `given` is a part of, in order. Most models have one. */
export async function readParts(given: GgufFile): Promise<GgufFile[]> {
  const { part, count } = placeOf(given);
  if (count <= 1) return [given];

  const paths = pathsOfParts(given.path, part, count);
  const missing = paths.filter((path) => !existsSync(path)).map((path) => basename(path));
  if (missing.length > 0) {
    throw new InputError({ code: 'partsMissing', path: given.path, count, missing });
  }

  // One at a time, since some models have a file for each tensor.
  const parts: GgufFile[] = [];
  for (const [index, path] of paths.entries()) {
    const file = index + 1 === part ? given : await readGgufFile(path);
    const place = placeOf(file);
    if (place.part !== index + 1 || place.count !== count) {
      throw new InputError({ code: 'wrongPart', path, part: index + 1, count });
    }
    parts.push(file);
  }
  return parts;
}

/** llama.cpp finds the parts by name alone. */
function pathsOfParts(path: string, part: number, count: number): string[] {
  const name = parseGgufShardFilename(path);
  if (name && Number(name.shard) === part && Number(name.total) === count) {
    return Array.from({ length: count }, (_, index) => name.prefix + suffix(index + 1, count));
  }
  throw new InputError({ code: 'misnamedPart', path, part, count, ending: suffix(part, count) });
}

function placeOf({ metadata }: GgufFile): { part: number; count: number } {
  return { part: (Number(metadata.get('split.no')) || 0) + 1, count: Number(metadata.get('split.count')) || 1 };
}

function suffix(part: number, count: number): string {
  return `-${String(part).padStart(5, '0')}-of-${String(count).padStart(5, '0')}.gguf`;
}
