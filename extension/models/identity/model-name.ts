import { basename } from 'node:path';
import { nameOfModelFile } from './file-name';
import { markedName, ollamaModelOf } from './ollama';

/** Kept, since the status item asks often. */
const ollamaNames = new Map<string, string>();

/** The name that the model at `path` goes by when it runs with `adapter`: its file's, or Ollama's where that is a hash. */
export function nameOfModel(path: string, adapter?: string): string {
  const key = JSON.stringify([path, adapter]);
  const model = ollamaNames.has(key) ? undefined : ollamaModelOf(path, adapter);
  if (model) ollamaNames.set(key, markedName(model));
  return ollamaNames.get(key) ?? nameOfModelFile(basename(path));
}
