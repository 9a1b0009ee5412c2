import { join } from 'node:path';
import type { EngineConfig } from '../../extension/protocol/engine-config';
import { writeRandomModel } from '../support/random-model';

const setups = [
  { model: 'llama', devices: ['cpu', 'cpu'], context: 512 },
  { model: 'llama', devices: ['cpu', 'cpu', 'cpu'], context: 256, flashAttention: false },
  { model: 'qwen35', devices: ['cpu', 'cpu'], context: 256, draft: 'ngram' },
] satisfies EngineConfig[];

export const setupCount = setups.length;

/** The settings among which the windows change: of a dense and a hybrid model, which this writes to `folder`. */
export async function writeSetups(folder: string): Promise<EngineConfig[]> {
  const pathOf = (architecture: string) => join(folder, `${architecture}.gguf`);
  const shape = { width: 96, feedForward: 192, heads: 6, kvHeads: 3, fillIn: true, repository: true };
  await writeRandomModel(pathOf('llama'), { ...shape, architecture: 'llama', layers: 2 });
  // With favourites its replies repeat themselves, which gives the drafter work.
  await writeRandomModel(pathOf('qwen35'), { ...shape, architecture: 'qwen35', hasFavourites: true });
  return setups.map((setup) => ({ ...setup, model: pathOf(setup.model), threads: 1 }));
}
