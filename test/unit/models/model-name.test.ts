import { basename, join } from 'node:path';
import { expect, it } from 'vitest';
import { nameOfModel } from '../../../extension/models/identity/model-name';
import { writeOllamaModel } from '../../support/ollama';
import { scratchFolder } from '../../support/scratch-folder';

it("names Ollama's blob by its manifest, and any other model by its file", () => {
  const ollama = scratchFolder();
  writeOllamaModel(ollama, 'coder:1b', { model: 'small' });
  const [{ model }] = ['coder:latest', 'coder:7b'].map((name) => writeOllamaModel(ollama, name, { model: 'large' }));
  const others = ['blobs/sha256-0c', `a/copy/${basename(model)}`, 'big-00001-of-00003.gguf'];
  const paths = [model, ...others.map((file) => join(ollama, file))];
  expect(paths.map((path) => nameOfModel(path))).toEqual(['coder:7b', 'sha256-0c', basename(model), 'big']);
});

it("gives weights a fine-tune's name only with its adapter, or with a mark", () => {
  const ollama = scratchFolder();
  writeOllamaModel(ollama, 'base:7b', { model: 'shared', template: 'Go' });
  const tuned = writeOllamaModel(ollama, 'a-tuned:7b', { model: 'shared', template: 'Go', adapter: 'tuning' });
  const orphan = writeOllamaModel(ollama, 'orphan:7b', { model: 'alone', adapter: 'tuning' });
  expect([tuned, orphan].flatMap(({ model, adapter }) => [nameOfModel(model), nameOfModel(model, adapter)])).toEqual([
    'base:7b (without its template)',
    'a-tuned:7b (without its template)',
    'base of orphan:7b (without its adapter)',
    'orphan:7b',
  ]);
});
