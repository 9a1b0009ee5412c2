// Ollama names its files by their hashes, and has a manifest for each model that lists them as layers. A fine-tune
// shares the file of weights with its base model, so that file alone does not say which of them is meant.

import { readdirSync, readFileSync } from 'node:fs';
import { basename, join, relative, sep } from 'node:path';
import * as z from 'zod';

export interface OllamaModel {
  /** Such as `qwen2.5-coder:7b`. */
  name: string;
  manifest: string;
  weights: string;
  /** It was created from another model or from a file. */
  isDerived: boolean;
  projectors: string[];
  /** The layers that shape its replies in Ollama, and that a load of the weights leaves out. */
  unused: { kind: string; path: string }[];
}

const manifestSchema = z.object({
  layers: z.array(
    z.object({ mediaType: z.string(), from: z.string().optional(), digest: z.string().regex(/^sha256:[\da-f]+$/) }),
  ),
});

/** By the end of the media type. Ollama's templates are Go's, and llama.cpp runs only Jinja. */
const unusedKinds = new Map([
  ['adapter', 'adapter'],
  ['template', 'template'],
  ['prompt', 'template'],
  ['system', 'system prompt'],
  ['messages', 'messages'],
  ['params', 'parameters'],
]);

/** The models of these manifests below `root`. Of those that share weights, the nearest to the bare weights is first. */
export function readOllamaModels(root: string, manifests: string[]): OllamaModel[] {
  return manifests
    .toSorted()
    .flatMap((manifest) => readManifest(root, manifest))
    .sort(
      (a, b) =>
        adaptersOf(a).length - adaptersOf(b).length ||
        a.unused.length - b.unused.length ||
        Number(a.isDerived) - Number(b.isDerived) ||
        b.projectors.length - a.projectors.length,
    );
}

/** The model that runs when the file at `path` is loaded with `adapter`, if that file is in Ollama's folder. */
export function ollamaModelOf(path: string, adapter?: string): OllamaModel | undefined {
  if (!/^sha256-[\da-f]+$/.test(basename(path))) return undefined;
  const root = join(path, '../../manifests');
  const models = readOllamaModels(root, filesIn(root)).filter(({ weights }) => basename(weights) === basename(path));
  const tuned = models.find((model) => adapter !== undefined && adaptersOf(model).includes(adapter));
  return tuned ? { ...tuned, unused: tuned.unused.filter((layer) => layer.path !== adapter) } : models[0];
}

export const adaptersOf = ({ unused }: OllamaModel): string[] =>
  unused.flatMap(({ kind, path }) => (kind === 'adapter' ? path : []));

/** `base of tuned:7b (without its adapter)`. A narrow view shows only the start, so the gravest lack is marked there. */
export function markedName(model: OllamaModel): string {
  const name = adaptersOf(model).length > 0 ? `base of ${model.name}` : model.name;
  return model.unused.length > 0 ? `${name} (without its ${listLayers(model.unused)})` : name;
}

export const listLayers = (layers: OllamaModel['unused']): string =>
  new Intl.ListFormat('en-GB').format(new Set(layers.map(({ kind }) => kind)));

/** Empty for a damaged one, and for a model that has no GGUF weights here. */
function readManifest(root: string, manifest: string): OllamaModel[] {
  const layers = layersOf(manifest).map(({ mediaType, digest, from }) => ({
    from,
    type: /^application\/vnd\.ollama\.image\.(\w+)/.exec(mediaType)?.[1],
    path: join(root, '../blobs', digest.replace(':', '-')),
  }));
  const pathsOf = (wanted: string): string[] => layers.flatMap(({ type, path }) => (type === wanted ? path : []));
  const unused = [...unusedKinds].flatMap(([type, kind]) => pathsOf(type).map((path) => ({ kind, path })));
  const name = nameOfManifest(root, manifest);
  const [projectors, isDerived] = [pathsOf('projector'), layers.some(({ from }) => from)];
  return pathsOf('model').map((weights) => ({ name, manifest, weights, isDerived, projectors, unused }));
}

function layersOf(manifest: string): z.infer<typeof manifestSchema>['layers'] {
  try {
    return manifestSchema.parse(JSON.parse(readFileSync(manifest, 'utf8'))).layers;
  } catch {
    return [];
  }
}

/** A manifest lies at `HOST/OWNER/NAME/TAG`. */
const nameOfManifest = (root: string, manifest: string): string =>
  relative(root, manifest)
    .replaceAll(sep, '/')
    .replace(/^registry\.ollama\.ai\/(library\/)?/, '')
    .replace(/\/(?=[^/]*$)/, ':');

function filesIn(root: string): string[] {
  try {
    const entries = readdirSync(root, { recursive: true, withFileTypes: true });
    return entries.flatMap((entry) => (entry.isDirectory() ? [] : join(entry.parentPath, entry.name)));
  } catch {
    // A copy of the weights, outside Ollama's folder, still loads.
    return [];
  }
}
