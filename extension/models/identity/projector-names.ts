// Which vision projector belongs to a model, as far as file names tell. Paths have forward slashes.

import { isDrafterWord, isImportanceMatrixName, nameOfModelFile, startsAsDrafter, wordsOf } from './file-name';
import { aroundQuantisations } from './quantisation';

export const isProjectorName = (path: string): boolean => /mmproj|projector/i.test(fileOf(path));

export const chooseProjectors = (model: string, files: string[]): string[] => projectorChooser(files)(model);

/**
 * A projector of the right width loads for any model, so names decide. It lies beside its model or one folder up. One
 * that is named for no model is taken only where the files around it are all of one model.
 */
export function projectorChooser(files: string[]): (model: string) => string[] {
  const ggufs = files.filter((path) => /^[^.].*\.gguf$/i.test(fileOf(path))).sort();
  const models = ggufs.filter((path) => !isProjectorName(path) && !isAccessory(path));
  const projectors = ggufs.filter(isProjectorName).map((path) => {
    const [folder, stem] = [folderOf(path), stemOf(fileOf(path))];
    const beside = models.filter((model) => folderOf(model) === folder);
    const near = models.filter((model) => foldersOf(model).includes(folder));
    const isClaimed = near.some((model) => isNamedFor(model, stem));
    return {
      path,
      folder,
      stem,
      forBeside: !isClaimed && areOneModel(beside),
      forBelow: !isClaimed && areOneModel(near),
    };
  });

  return (model) => {
    const [own, parent] = foldersOf(model);
    const [beside = [], above = []] = [own, parent].map((place) =>
      projectors.filter(({ path, folder }) => folder === place && path !== model),
    );
    const named = (among: typeof projectors): typeof projectors =>
      among.filter(({ stem }) => isNamedFor(model, stem)).sort((a, b) => b.stem.length - a.stem.length);
    const choices = [
      named(beside),
      beside.filter(({ forBeside }) => forBeside),
      named(above),
      above.filter(({ forBelow }) => forBelow),
    ];
    return choices.find((choice) => choice.length > 0)?.map(({ path }) => path) ?? [];
  };
}

const isAccessory = (path: string): boolean =>
  isImportanceMatrixName(path) || /(?<![a-z])(lora|adapter)(?![a-z])/i.test(fileOf(path));

/** Its quantisations and its drafters count as the model. */
function areOneModel(paths: string[]): boolean {
  const models = paths.filter((path) => !startsAsDrafter(`${fileOf(folderOf(path))}/${fileOf(path)}`));
  return new Set((models.length > 0 ? models : paths).map(identityOf)).size <= 1;
}

/** What follows a quantisation describes only that. A file that is called `model.gguf` goes by its folder. */
function identityOf(path: string): string {
  const identityIn = (name: string): string => aroundQuantisations(name).map(stemOf).find(Boolean) ?? '';
  return identityIn(fileOf(path)) || identityIn(fileOf(folderOf(path)));
}

const isNamedFor = (model: string, projectorStem: string): boolean =>
  projectorStem !== '' && stemOf(fileOf(model)).includes(projectorStem);

const fillers = /^(mmproj|projector|model|ggml|gguf|i1|imat(rix)?|i?q\d)$/;

/** The words of a name that tell one model from another, each between dashes. */
function stemOf(name: string): string {
  const words = wordsOf(aroundQuantisations(nameOfModelFile(name)).join('-')).filter(
    (word) => !fillers.test(word) && !isDrafterWord(word),
  );
  return words.length > 0 ? `-${words.join('-')}-` : '';
}

const fileOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

const folderOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));

/** Its own, and then the one above that, if there is one. */
const foldersOf = (path: string): string[] => [...new Set([folderOf(path), folderOf(folderOf(path))])];
