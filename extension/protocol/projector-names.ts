// Which vision projector belongs to a model, as far as file names tell.

export const isProjectorName = (file: string): boolean => /mmproj|projector/i.test(file);

export const chooseProjectors = (model: string, files: string[]): string[] => projectorChooser(files)(model);

/** A folder may hold several models, and a projector of the right width loads for any. So names decide. */
export function projectorChooser(files: string[]): (model: string) => string[] {
  const ggufs = files.filter((file) => /^[^.].*\.gguf$/i.test(file)).sort();
  const modelStems = ggufs.filter((file) => !isProjectorName(file)).map(stemOf);
  const projectors = ggufs.filter(isProjectorName).map((file) => ({ file, stem: stemOf(file) }));
  const unclaimed = projectors.filter(({ stem }) => !modelStems.some((modelStem) => isNamedFor(modelStem, stem)));
  return (model) => {
    const modelStem = stemOf(model);
    const named = projectors.filter(({ file, stem }) => file !== model && isNamedFor(modelStem, stem));
    const chosen = named.length > 0 ? named.sort((a, b) => b.stem.length - a.stem.length) : unclaimed;
    return chosen.map(({ file }) => file).filter((file) => file !== model);
  };
}

const isNamedFor = (modelStem: string, projectorStem: string): boolean =>
  projectorStem !== '' && modelStem.includes(projectorStem);

/** The words of a name that tell one model from another, each between dashes. */
function stemOf(file: string): string {
  const words = file
    .toLowerCase()
    .replace(/(?<![a-z\d])i?q\d\w*/g, '')
    .split(/[^a-z\d]+/)
    .filter((word) => !/^(|mmproj|projector|model|gguf|b?fp?(16|32))$/.test(word));
  return words.length > 0 ? `-${words.join('-')}-` : '';
}
