import { existsSync, type Dirent } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { dirname, join, normalize, sep } from 'node:path';
import { ollamaModelOf } from './ollama';
import { isProjectorName, projectorChooser } from './projector-names';

/** The projectors that belong to the model at this path, the likeliest first. */
export const projectorsOf = (model: string): Promise<string[]> => projectorFinder()(model);

/** The same for many models, looking at each folder once. */
export function projectorFinder(): (model: string) => Promise<string[]> {
  const list = memoized((folder) => readdir(folder, { withFileTypes: true }).catch((): Dirent[] => []));
  const pathsIn = async (folder: string): Promise<string[]> =>
    (await list(folder)).map(({ name }) => join(folder, name));

  const chooserIn = memoized(async (folder) => projectorChooser((await pathsIn(folder)).map(withForwardSlashes)));
  // The other folders in it show whether its projector could be another model's.
  const chooserBelow = memoized(async (parent) => {
    const entries = await list(parent);
    if (!entries.some(({ name }) => isProjectorName(name))) return undefined;
    const folders = entries.flatMap((entry) => (entry.isFile() ? [] : join(parent, entry.name)));
    return projectorChooser((await Promise.all([parent, ...folders].map(pathsIn))).flat().map(withForwardSlashes));
  });

  return async (model) => {
    const ollamaModel = ollamaModelOf(model);
    if (ollamaModel) return ollamaModel.projectors.filter((path) => existsSync(path));
    const choose = (await chooserBelow(dirname(dirname(model)))) ?? (await chooserIn(dirname(model)));
    return choose(withForwardSlashes(normalize(model))).map((path) => normalize(path));
  };
}

const withForwardSlashes = (path: string): string => path.replaceAll(sep, '/');

function memoized<Value>(compute: (key: string) => Value): (key: string) => Value {
  const values = new Map<string, Value>();
  return (key) => {
    const value = values.get(key) ?? compute(key);
    values.set(key, value);
    return value;
  };
}
