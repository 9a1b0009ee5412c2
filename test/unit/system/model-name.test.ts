import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { nameOfModel } from '../../../extension/system/model-name';
import { scratchFolder } from '../../support/scratch-folder';

it("names Ollama's blob by its manifest, and any other model by its file", () => {
  const ollama = scratchFolder();
  const tags = join(ollama, 'manifests/registry.ollama.ai/library/coder');
  mkdirSync(tags, { recursive: true });
  for (const [tag, hash] of Object.entries({ '1b': '0ab', '7b': '0a', latest: '0a' })) {
    writeFileSync(join(tags, tag), JSON.stringify({ layers: [{ digest: `sha256:${hash}` }] }));
  }
  const files = ['blobs/sha256-0a', 'blobs/sha256-0c', 'a/copy/sha256-0a', 'big-00001-of-00003.gguf'];
  expect(files.map((file) => nameOfModel(join(ollama, file)))).toEqual(['coder:7b', 'sha256-0c', 'sha256-0a', 'big']);
});
