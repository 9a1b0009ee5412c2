import { adaptersOf, listLayers, markedName, type OllamaModel, readOllamaModels } from '../identity/ollama';
import type { Candidate } from './candidates';

/** Each file of weights is one model. A manifest that differs from that model in what is left out is a problem. */
export function ollamaCandidates(root: string, manifests: string[]): Candidate[] {
  const listed = new Map<string, OllamaModel>();
  return readOllamaModels(root, manifests).flatMap((model): Candidate[] => {
    const base = listed.get(model.weights);
    if (!base) {
      listed.set(model.weights, model);
      return [{ path: model.weights, name: markedName(model) }];
    }
    const own = model.unused.filter(({ path }) => !base.unused.some((layer) => layer.path === path));
    if (own.length === 0) return [];
    const [adapter] = adaptersOf(model);
    const { name } = model;
    return [
      {
        path: model.manifest,
        name,
        problem: { code: 'ollamaVariant', name, base: base.name, layers: listLayers(own), adapter },
      },
    ];
  });
}
