import { posix } from 'node:path';
import { InputError } from '../../protocol/errors';
import { nameOfModelFile, withoutPart } from '../../protocol/model-name';
import { chooseProjectors, isProjectorName } from '../../protocol/projector-names';
import { quantisationIn } from '../quantisation';
import type { Reference } from './reference';
import type { HubFile } from './repository';

/** One model of a repository. */
interface Offer {
  path: string;
  quantisation: string | undefined;
  parts: HubFile[];
}

/** The parts of the model that is meant, and then its projector if it has one. Empty if there is no GGUF model. */
export function chooseFiles(files: HubFile[], { repository, choice }: Reference): HubFile[] {
  const ggufs = files.filter(({ path }) => /\.gguf$/i.test(path));
  const offers = offersIn(ggufs.filter(({ path }) => !isProjectorName(path)));
  if (offers.length === 0) return [];

  const chosen = offers.find((offer) => choice === undefined || isMeant(offer, choice));
  if (!chosen) {
    const labels = offers.map(({ quantisation, path }) => quantisation ?? nameOfModelFile(posix.basename(path)));
    throw new InputError(
      `${repository} has no ${choice ?? ''}. Choose from: ${[...new Set(labels)].sort().join(', ')}.`,
    );
  }
  const names = ggufs.map(({ path }) => posix.basename(path));
  const projectors = chooseProjectors(posix.basename(chosen.path), names);
  const projector = projectors.find((name) => /(?<!b)f16/i.test(name)) ?? projectors[0];
  return [...chosen.parts, ...ggufs.filter(({ path }) => posix.basename(path) === projector).slice(0, 1)];
}

/** The likeliest to be meant first. */
function offersIn(files: HubFile[]): Offer[] {
  const offers = new Map<string, Offer>();
  for (const file of files.toSorted((a, b) => a.path.localeCompare(b.path))) {
    const key = withoutPart(file.path);
    const offer = offers.get(key) ?? { path: file.path, quantisation: quantisationIn(file.path), parts: [] };
    offers.set(key, { ...offer, parts: [...offer.parts, file] });
  }
  const models = [...offers.values()].filter(({ path, quantisation }) => quantisation ?? !/imatrix/i.test(path));
  // Some repositories have a model both whole and in parts.
  return models.sort(
    (a, b) => drafterWords(a) - drafterWords(b) || distanceOf(a) - distanceOf(b) || a.parts.length - b.parts.length,
  );
}

/** From Q4_K_M, the usual trade of size for quality. Fewer bits are worse than more. */
function distanceOf({ quantisation = 'F16' }: Offer): number {
  const bits = Number(/\d+/.exec(quantisation)?.[0]);
  return quantisation === 'Q4_K_M' ? 0 : bits >= 4 ? bits : 14 - bits;
}

/** A model with heads of its own may have one such word, and the drafter beside it then has another. */
const drafterWords = ({ path }: Offer): number => path.match(/(?<![a-z])(dflash|eagle|mtp|draft)/gi)?.length ?? 0;

function isMeant({ quantisation = '', parts }: Offer, choice: string): boolean {
  const paths = parts.flatMap(({ path }) => [
    path,
    posix.dirname(path),
    posix.basename(path),
    nameOfModelFile(posix.basename(path)),
  ]);
  return [quantisation, quantisation.replace(/^UD-|_MOE$/, ''), ...paths].some(
    (name) => name.toLowerCase() === choice.toLowerCase(),
  );
}
