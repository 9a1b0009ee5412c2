import { posix } from 'node:path';
import { InputError } from '../../errors/errors';
import { nameOfModelFile, wordsOf } from '../identity/file-name';
import { chooseProjectors } from '../identity/projector-names';
import { withoutPiece } from '../pieces';
import type { RemoteFile } from './download';
import { ggufFilesAmong, type Offer, offersAmong, shortfallOf } from './offers';
import type { Reference } from './reference';
import type { HubFile } from './repository';

/** The parts of the model that is meant, and then its projector if it has one. Empty if there is no GGUF model. */
export function chooseFiles(files: HubFile[], reference: Reference): RemoteFile[] {
  const ggufs = ggufFilesAmong(files);
  const offers = offersAmong(ggufs);
  if (offers.length === 0) return [];

  const chosen = chooseOffer(offers, reference);
  const shortfall = shortfallOf(chosen);
  if (shortfall) {
    throw new InputError({ code: 'uploadIncomplete', repository: reference.repository, present: shortfall });
  }
  const paths = ggufs.map(({ path }) => path);
  const projectors = chosen.isDrafter ? [] : chooseProjectors(chosen.path, paths);
  const projector = projectors.find((path) => /(?<!b)f16/i.test(posix.basename(path))) ?? projectors[0];
  return [...chosen.parts, ...ggufs.filter(({ path }) => path === projector)];
}

function chooseOffer(offers: Offer[], { repository, choice }: Reference): Offer {
  const matches = choice === undefined ? offers.filter(({ isDrafter }) => !isDrafter) : matchesOf(offers, choice);
  const [best] = matches.toSorted((a, b) => distanceOf(a) - distanceOf(b));
  if (!best)
    throw new InputError({ code: 'noSuchQuantisation', repository, choice: choice ?? '', ...labelsOf(offers) });

  const rivals = matches.filter(({ quantisation }) => quantisation === best.quantisation);
  // Some repositories have a model both whole and in parts.
  const plainest = rivals
    .toSorted((a, b) => a.parts.length - b.parts.length)
    .find((offer) => rivals.every((rival) => isVariantOf(rival, offer)));
  if (plainest) return plainest;
  throw new InputError({ code: 'severalModelsMatch', repository, paths: rivals.map(({ path }) => path) });
}

/** By the closest kind of match that there is. A drafter matches only by its own name or folder. */
function matchesOf(offers: Offer[], choice: string): Offer[] {
  const models = offers.filter(({ isDrafter }) => !isDrafter);
  const named = (among: Offer[], namesOf: (offer: Offer) => string[]): Offer[] =>
    among.filter((offer) => namesOf(offer).some((name) => name.toLowerCase() === withoutPiece(choice).toLowerCase()));
  const pathsOf = ({ parts }: Offer): string[] => parts.map(({ path }) => path);
  const folderOf = ({ path }: Offer): string[] => [posix.dirname(path)];
  const matches = [
    named(offers, pathsOf),
    named(models, ({ quantisation = '' }) => [quantisation]),
    named(models, (offer) => [plainQuantisation(offer)]),
    named(offers, (offer) => pathsOf(offer).flatMap((path) => fileNamesOf(posix.basename(path)))),
    named(models, folderOf),
    named(offers, folderOf),
  ];
  return matches.find((found) => found.length > 0) ?? [];
}

const fileNamesOf = (name: string): string[] => [name, nameOfModelFile(name)];

/** `UD-Q4_K_M` is a publisher's own mix of `Q4_K_M`. */
const plainQuantisation = ({ quantisation = '' }: Offer): string => quantisation.replace(/^UD-|_MOE$/, '');

/** From Q4_K_M, the usual trade of size for quality. Fewer bits are worse than more. */
function distanceOf(offer: Offer): number {
  if (plainQuantisation(offer) === 'Q4_K_M') return offer.quantisation === 'Q4_K_M' ? 0 : 1;
  const bits = Number(/\d+/.exec(offer.quantisation ?? 'F16')?.[0]);
  return bits >= 4 ? bits : 14 - bits;
}

/** Its path only adds words to that of `plain`, as `m-imat-Q8_0` does to `m-Q8_0`. */
function isVariantOf(variant: Offer, plain: Offer): boolean {
  const words = wordsOf(nameOfModelFile(variant.path));
  return wordsOf(nameOfModelFile(plain.path)).every((word) => words.includes(word));
}

function labelsOf(offers: Offer[]): { models: string[]; drafters: string[] } {
  const list = (names: string[]): string[] => [...new Set(names)].sort();
  const labels = offers.flatMap(({ isDrafter, quantisation, path }) =>
    isDrafter ? [] : (quantisation ?? nameOfModelFile(posix.basename(path))),
  );
  const drafters = offers.flatMap(({ isDrafter, path }) => (isDrafter ? path : []));
  return { models: list(labels), drafters: list(drafters) };
}
