import { readdirSync, readFileSync } from 'node:fs';
import { basename, join, relative, sep } from 'node:path';
import { nameOfModelFile } from '../protocol/model-name';

/** Kept, since the status item asks often. */
const ollamaNames = new Map<string, string>();

/** The name that the model at `path` goes by: its file's, or Ollama's where that is a hash. */
export function nameOfModel(path: string): string {
  const hash = /^sha256-([\da-f]+)$/.exec(basename(path))?.[1];
  const name = hash && (ollamaNames.get(path) ?? findOllamaName(join(path, '../../manifests'), hash));
  if (name) ollamaNames.set(path, name);
  return name || nameOfModelFile(basename(path));
}

/** Ollama keeps a model's manifest at `HOST/OWNER/NAME/TAG` of `root`, and shows it as `qwen2.5-coder:7b`. */
export const nameOfOllamaManifest = (root: string, manifest: string): string =>
  relative(root, manifest)
    .replaceAll(sep, '/')
    .replace(/^registry\.ollama\.ai\/(library\/)?/, '')
    .replace(/\/(?=[^/]*$)/, ':');

/** The first of its tags, as in the list of models. */
function findOllamaName(root: string, hash: string): string | undefined {
  try {
    const manifest = readdirSync(root, { recursive: true, withFileTypes: true })
      .flatMap((entry) => (entry.isFile() ? join(entry.parentPath, entry.name) : []))
      .sort()
      .find((file) => readFileSync(file, 'utf8').includes(`"sha256:${hash}"`));
    return manifest && nameOfOllamaManifest(root, manifest);
  } catch {
    // A copy of the blob, outside Ollama's folder, still loads.
    return undefined;
  }
}
