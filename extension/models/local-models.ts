import { stat } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { codeOf, InputError, messageOf } from '../protocol/errors';
import { withoutPart } from '../protocol/model-name';
import { chooseProjectors } from '../protocol/projector-names';
import { filesBelow } from './discovery/files-below';
import { ollamaModels } from './discovery/ollama';
import { placesToLook, type Place } from './discovery/places';
import { checkModelFile, NotAModelError, type ModelHeader } from './model-file';

export interface LocalModel extends ModelHeader {
  /** The tool that keeps it, or the user's folder. */
  source: string;
  /** A projector lies beside it. */
  canSee: boolean;
}

/** A file or a folder that should be of use, and is not. */
export interface Problem {
  path: string;
  source: string;
  message: string;
}

export interface Inventory {
  /** By name. A split model is one entry, and so is a file that several links lead to. */
  models: LocalModel[];
  problems: Problem[];
}

interface Candidate {
  path: string;
  name?: string;
  canSee?: boolean;
}

/** The models of this user's tools, and those in `ownFolders` and below. */
export async function findLocalModels(ownFolders: string[] = []): Promise<Inventory> {
  const models = new Map<string, LocalModel>();
  const problems = new Map<string, Problem>();
  for (const place of await placesToLook(ownFolders)) {
    const { source, folder } = place;
    const candidates = await candidatesIn(place).catch((error: unknown) => {
      const message = `${folder} cannot be searched for models (${messageOf(error)}). Check the path and its permissions.`;
      if (place.isChosen || codeOf(error) !== 'ENOENT') problems.set(folder, { path: folder, source, message });
      return [];
    });
    for (const { path, name, canSee = false } of candidates) {
      try {
        const header = await checkModelFile(path);
        const identity = await identityOf(header.path);
        if (!models.has(identity)) models.set(identity, { ...header, name: name ?? header.name, source, canSee });
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        if (!(error instanceof NotAModelError))
          problems.set(withoutPart(path), { path, source, message: error.message });
      }
    }
  }
  const sorted = [...models.values()].sort((a, b) => a.name.localeCompare(b.name) || a.path.localeCompare(b.path));
  return { models: sorted, problems: [...problems.values()] };
}

export function abilitiesOf({ canChat, canFillIn, canSee, drafts }: ModelHeader & { canSee?: boolean }): string[] {
  if (drafts === 'only') return ['drafter'];
  const abilities = [canChat && 'chat', canFillIn && 'fill-in', canSee && 'vision', drafts && 'drafts for itself'];
  return abilities.filter((ability) => typeof ability === 'string');
}

async function candidatesIn({ folder, layout }: Place): Promise<Candidate[]> {
  if (layout === 'ollama') return ollamaModels(folder);
  const files = (await filesBelow(folder)).filter((path) => /\.gguf$/i.test(path));
  return files.map((path) => {
    const beside = files.filter((other) => dirname(other) === dirname(path)).map((other) => basename(other));
    return { path, canSee: chooseProjectors(basename(path), beside).length > 0 };
  });
}

/** Some file systems give every file the number 0. */
async function identityOf(path: string): Promise<string> {
  const { dev, ino } = await stat(path, { bigint: true });
  return ino === 0n ? path : `${dev}:${ino}`;
}
