import { type ErrorData } from '../../errors/catalogue';
import { withoutPart } from '../identity/file-name';
import { withoutPiece } from '../pieces';

/** A file that should be a model, going by names alone. */
export interface Candidate {
  path: string;
  /** If its tool has one for it. */
  name?: string;
  /** Why it cannot be chosen, if that is known without reading it. */
  problem?: ErrorData;
}

/** The GGUF files among these. One part of a split model stands for all, since judging it reads the others. */
export function ggufCandidates(files: string[]): Candidate[] {
  const ggufs = files.filter((path) => /\.gguf$/i.test(withoutPiece(path)));
  // In reverse, so that a joined file stands for the pieces that it was made from.
  const models = new Map(ggufs.toReversed().map((path) => [withoutPart(withoutPiece(path)), path]));
  return [...models.values()].reverse().map((path) => ({ path }));
}
