import { readFile } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import * as z from 'zod';
import type { Candidate } from './candidates';

const manifestSchema = z.object({
  layers: z.array(z.object({ mediaType: z.string(), digest: z.string().regex(/^sha256:[\da-f]+$/) })),
});

/** Ollama names its files by their hashes, and has a manifest for each model at `HOST/OWNER/NAME/TAG` of `root`. */
export async function ollamaCandidates(root: string, manifests: string[]): Promise<Candidate[]> {
  const candidates: Candidate[] = [];
  for (const manifest of manifests) {
    // As Ollama shows it, such as `qwen2.5-coder:7b`.
    const name = relative(root, manifest)
      .replaceAll(sep, '/')
      .replace(/^registry\.ollama\.ai\/(library\/)?/, '')
      .replace(/\/(?=[^/]*$)/, ':');
    const blobs = await blobsOfWeights(manifest).catch(() => []);
    candidates.push(...blobs.map((blob) => ({ path: join(root, '../blobs', blob), name })));
  }
  return candidates;
}

async function blobsOfWeights(manifest: string): Promise<string[]> {
  const { layers } = manifestSchema.parse(JSON.parse(await readFile(manifest, 'utf8')));
  const weights = layers.filter(({ mediaType }) => mediaType === 'application/vnd.ollama.image.model');
  return weights.map(({ digest }) => digest.replace(':', '-'));
}
