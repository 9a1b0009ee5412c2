import { parseGgufShardFilename } from '@huggingface/gguf';
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { InputError } from '../protocol/errors';
import { readGgufFile, type GgufFile } from './gguf/file';

/** All the files of the model that `given` is a part of, in order. Most models have one. */
export async function readParts(given: GgufFile): Promise<[GgufFile, ...GgufFile[]]> {
  const { part, count } = placeOf(given);
  if (count <= 1) return [given];

  // llama.cpp finds the parts by name alone.
  const name = parseGgufShardFilename(given.path);
  if (!name || Number(name.shard) !== part || Number(name.total) !== count) {
    throw new InputError(
      `${given.path} is part ${part} of ${count} of a model, but is not named so. ` +
        `Rename it to end in ${suffix(part, count)}, with the other parts beside it.`,
    );
  }
  const pathOf = (other: number): string => name.prefix + suffix(other, count);
  const numbers = Array.from({ length: count }, (_, index) => index + 1);

  const missing = numbers.map(pathOf).filter((path) => !existsSync(path));
  if (missing.length > 0) {
    const names = missing.map((path) => basename(path)).join(', ');
    throw new InputError(
      `${given.path} is one of ${count} parts, and ${names} ${missing.length > 1 ? 'are' : 'is'} missing. ` +
        'Download all parts into the same folder.',
    );
  }

  const read = async (other: number): Promise<GgufFile> => {
    const file = other === part ? given : await readGgufFile(pathOf(other));
    const place = placeOf(file);
    if (place.part === other && place.count === count) return file;
    throw new InputError(`${file.path} is not part ${other} of ${count}, as its name says. Download it again.`);
  };
  return Promise.all([read(1), ...numbers.slice(1).map(read)]);
}

function placeOf({ metadata }: GgufFile): { part: number; count: number } {
  return { part: (Number(metadata.get('split.no')) || 0) + 1, count: Number(metadata.get('split.count')) || 1 };
}

function suffix(part: number, count: number): string {
  return `-${String(part).padStart(5, '0')}-of-${String(count).padStart(5, '0')}.gguf`;
}
