import { adaptersOf, listLayers, markedName, readOllamaModels, type OllamaModel } from '../identity/ollama';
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
    const problem = `${model.name} is ${base.name} with its own ${listLayers(own)}, which a load would leave out.`;
    return [{ path: model.manifest, name: model.name, problem: `${problem} Choose ${base.name}${remedyFor(model)}.` }];
  });
}

function remedyFor(model: OllamaModel): string {
  const [adapter] = adaptersOf(model);
  return adapter ? `, and give ${adapter} as --lora or shardscope.lora` : '';
}
