import { readFile } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import * as z from 'zod';
import { filesBelow } from './files-below';

export interface OllamaModel {
  path: string;
  /** As Ollama shows it, such as `qwen2.5-coder:7b`. */
  name: string;
}

const manifestSchema = z.object({
  layers: z.array(z.object({ mediaType: z.string(), digest: z.string().regex(/^sha256:[\da-f]+$/) })),
});

/** Ollama names its files by their hashes, and has a manifest for each model at `HOST/OWNER/NAME/TAG`. */
export async function ollamaModels(folder: string): Promise<OllamaModel[]> {
  const manifests = join(folder, 'manifests');
  const models = (await filesBelow(manifests)).map(async (file) => {
    const { layers } = manifestSchema.parse(JSON.parse(await readFile(file, 'utf8')));
    const weights = layers.filter(({ mediaType }) => mediaType === 'application/vnd.ollama.image.model');
    const name = relative(manifests, file)
      .replaceAll(sep, '/')
      .replace(/^registry\.ollama\.ai\/(library\/)?/, '')
      .replace(/\/(?=[^/]*$)/, ':');
    return weights.map(({ digest }) => ({ path: join(folder, 'blobs', digest.replace(':', '-')), name }));
  });
  return (await Promise.all(models.map((model) => model.catch(() => [])))).flat();
}
