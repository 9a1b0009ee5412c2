import { stat } from 'node:fs/promises';
import { type ErrorData } from '../errors/catalogue';
import { codeOf, InputError, messageOf } from '../errors/errors';
import { type Candidate, ggufCandidates } from './discovery/candidates';
import { filesBelow } from './discovery/files-below';
import { ollamaCandidates } from './discovery/ollama';
import { type Place, placesToLook } from './discovery/places';
import { projectorFinder } from './identity/projectors';
import { searchLimits } from './limits';
import { checkModelFile, type ModelHeader } from './model-file';

export interface LocalModel extends ModelHeader {
  /** The tool that keeps it, or the user's folder. */
  source: string;
  /** It has a projector. */
  canSee: boolean;
}

/** A file or a folder that should be of use, and is not. */
export interface Problem {
  path: string;
  /** If its tool has one for it. */
  name?: string;
  source: string;
  error: ErrorData;
}

export interface Inventory {
  /** By name. A split model is one entry, and so is a file that several links lead to. */
  models: LocalModel[];
  problems: Problem[];
}

/** The models of this user's tools, and those in `ownFolders` and below. */
export async function findLocalModels(ownFolders: string[] = []): Promise<Inventory> {
  const models = new Map<string, LocalModel>();
  const problems = new Map<string, Problem>();
  const projectorsOf = projectorFinder();
  for (const place of await placesToLook(ownFolders)) {
    const { source, folder } = place;
    const report = (path: string, error: ErrorData, name?: string): void =>
      void problems.set(path, { path, name, source, error });
    const candidates = await candidatesIn(place, (error) => report(folder, error));
    for (const { path, name, problem } of candidates) {
      try {
        if (problem) throw new InputError(problem);
        const header = await checkModelFile(path);
        const identity = await identityOf(header.path);
        if (models.has(identity)) continue;
        const canSee = header.drafts !== 'only' && (await projectorsOf(header.path)).length > 0;
        models.set(identity, { ...header, name: name ?? header.name, source, canSee });
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        if (error.data.code !== 'notAModel') report(path, error.data, name);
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

async function candidatesIn(
  { folder, layout, isChosen }: Place,
  report: (error: ErrorData) => void,
): Promise<Candidate[]> {
  try {
    const { files, isComplete } = await filesBelow(folder);
    if (!isComplete) report({ code: 'folderTooLarge', path: folder, limit: searchLimits.entries });
    return layout === 'ollama' ? ollamaCandidates(folder, files) : ggufCandidates(files);
  } catch (error) {
    if (isChosen || codeOf(error) !== 'ENOENT') report(explainSearch(folder, error));
    return [];
  }
}

function explainSearch(path: string, error: unknown): ErrorData {
  if (codeOf(error) === 'ENOENT') return { code: 'folderMissing', path };
  if (codeOf(error) === 'ENOTDIR') return { code: 'notAFolder', path };
  return { code: 'folderUnreadable', path, cause: messageOf(error) };
}

/** Some file systems give every file the number 0. */
async function identityOf(path: string): Promise<string> {
  const { dev, ino } = await stat(path, { bigint: true });
  return ino === 0n ? path : `${dev}:${ino}`;
}
