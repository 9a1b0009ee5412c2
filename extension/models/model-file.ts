import { basename } from 'node:path';
import { printable } from '../base/text';
import { InputError } from '../errors/errors';
import { type GgufFile, readGgufFile } from './gguf/file';
import { nameOfModelFile } from './identity/file-name';
import { readParts } from './split-model';
import { type Traits, traitsOf } from './traits';

export interface ModelHeader extends Traits {
  /** The file to load: of a split model the first part, whichever part was given. */
  path: string;
  name: string;
  architecture: string;
  /** Of all parts. */
  bytes: number;
}

/** Judges a model by its header, so that a bad file gets a clear InputError before the engine is troubled. */
export async function checkModelFile(path: string): Promise<ModelHeader> {
  const given = await readGgufFile(path);
  const parts = await readParts(given);
  const [first = given] = parts;
  const kind = kindOf(first);
  if (kind !== 'model') throw new InputError({ code: 'notAModel', path, holds: kind });
  const tensorNames = parts.flatMap((part) => part.tensorNames);
  if (tensorNames.length === 0) {
    throw new InputError({ code: 'notAModel', path, holds: 'header' });
  }
  const architecture = textOf(first, 'general.architecture');
  return {
    path: first.path,
    name: textOf(first, 'general.name') || printable(nameOfModelFile(basename(first.path))),
    architecture,
    bytes: parts.reduce((sum, part) => sum + part.bytes, 0),
    ...traitsOf(first, architecture, tensorNames),
  };
}

/** As `checkModelFile`, for a model that is to answer by itself. */
export async function checkMainModel(path: string): Promise<ModelHeader> {
  const model = await checkModelFile(path);
  if (model.drafts === 'only') throw new InputError({ code: 'notAModel', path, holds: 'drafter' });
  return model;
}

/** As `checkModelFile`, for when a bad file is only to be left out. */
export async function usableModel(path: string): Promise<ModelHeader | undefined> {
  try {
    return await checkModelFile(path);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** Throws an InputError unless the file is a whole LoRA adapter. Whether it suits the model is for the engine to say. */
export async function checkAdapterFile(path: string): Promise<void> {
  const file = await readGgufFile(path);
  const kind = kindOf(file);
  if (kind !== 'adapter' || textOf(file, 'adapter.type') !== 'lora') {
    throw new InputError({ code: 'notAnAdapter', path, holds: kind });
  }
}

/** Throws an InputError unless the file is a whole projector. Whether it suits the model is for the engine to say. */
export async function checkProjectorFile(path: string): Promise<void> {
  if (kindOf(await readGgufFile(path)) === 'projector') return;
  throw new InputError({ code: 'notAProjector', path });
}

function kindOf(file: GgufFile): 'model' | 'projector' | 'adapter' | 'other' {
  const type = textOf(file, 'general.type');
  const architecture = textOf(file, 'general.architecture');
  if (type === 'adapter') return 'adapter';
  if (type === 'mmproj' || architecture === 'clip') return 'projector';
  return architecture === '' || architecture === 'controlvector' ? 'other' : 'model';
}

const longestText = 200;

/** As one short line, whatever the file holds. */
function textOf({ metadata }: GgufFile, key: string): string {
  const value = metadata.get(key);
  return typeof value === 'string' ? printable(value.trim().slice(0, longestText)) : '';
}
