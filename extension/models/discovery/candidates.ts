import { basename, dirname } from 'node:path';
import { withoutPart } from '../../protocol/model-name';
import { projectorChooser } from '../../protocol/projector-names';

/** A file that should be a model, going by names alone. */
export interface Candidate {
  path: string;
  /** If its tool has one for it. */
  name?: string;
  /** A projector lies beside it. */
  canSee?: boolean;
}

/** The GGUF files among these. One part of a split model stands for all, since judging it reads the others. */
export function ggufCandidates(files: string[]): Candidate[] {
  const folders = new Map<string, string[]>();
  for (const path of files.filter((file) => /\.gguf$/i.test(file))) {
    const siblings = folders.get(dirname(path)) ?? [];
    folders.set(dirname(path), siblings);
    siblings.push(path);
  }
  return [...folders.values()].flatMap((paths) => {
    const projectorsOf = projectorChooser(paths.map((path) => basename(path)));
    const models = new Map(paths.map((path) => [withoutPart(path), path]));
    return [...models.values()].map((path) => ({ path, canSee: projectorsOf(basename(path)).length > 0 }));
  });
}
