import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { nameOfOllamaManifest } from '../../system/model-name';
import type { Candidate } from './candidates';

const manifestSchema = z.object({
  layers: z.array(z.object({ mediaType: z.string(), digest: z.string().regex(/^sha256:[\da-f]+$/) })),
});

/** Ollama names its files by their hashes, and has a manifest for each model below `root`. */
export async function ollamaCandidates(root: string, manifests: string[]): Promise<Candidate[]> {
  const candidates: Candidate[] = [];
  for (const manifest of manifests) {
    const name = nameOfOllamaManifest(root, manifest);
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
