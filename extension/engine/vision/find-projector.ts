import { readdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';

const isProjector = (file: string): boolean => /mmproj|projector/i.test(file);

/** The files beside a model that may be its projector, likeliest first. */
export async function projectorsBeside(model: string): Promise<string[]> {
  const files = await readdir(dirname(model)).catch(() => []);
  return chooseProjectors(basename(model), files).map((file) => join(dirname(model), file));
}

/** A folder may hold several models, and a projector of the right width loads for any. So names decide. */
export function chooseProjectors(model: string, files: string[]): string[] {
  const others = files.filter((file) => /^[^.].*\.gguf$/i.test(file) && file !== model).sort();
  const otherModels = others.filter((file) => !isProjector(file));
  const projectors = others.filter(isProjector);
  const named = projectors.filter((file) => isNamedFor(model, file));
  if (named.length > 0) return named.sort((a, b) => stemOf(b).length - stemOf(a).length);
  return projectors.filter((file) => !otherModels.some((other) => isNamedFor(other, file)));
}

const isNamedFor = (model: string, projector: string): boolean =>
  stemOf(projector) !== '' && stemOf(model).includes(stemOf(projector));

/** The words of a name that tell one model from another, each between dashes. */
function stemOf(file: string): string {
  const words = file
    .toLowerCase()
    .replace(/(?<![a-z\d])i?q\d\w*/g, '')
    .split(/[^a-z\d]+/)
    .filter((word) => !/^(|mmproj|projector|model|gguf|b?fp?(16|32))$/.test(word));
  return words.length > 0 ? `-${words.join('-')}-` : '';
}
