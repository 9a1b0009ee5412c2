import { readGgufFile } from '../../models/gguf/file';
import { projectorsOf } from '../../models/identity/projectors';
import { checkModelFile } from '../../models/model-file';
import type { ModelInfo } from '../../protocol/engine-api';
import { type EngineConfig } from '../../protocol/options/engine-config';
import { plainContext } from '../../protocol/options/table';

/** What a model is likely to be able to do, by its header. The engine has the last word once it has loaded it. */
export async function foresee(config: EngineConfig): Promise<Pick<ModelInfo, 'context' | 'canCallTools' | 'vision'>> {
  const { path, architecture } = await checkModelFile(config.model);
  const { metadata } = await readGgufFile(path);
  const [trained, template] = [`${architecture}.context_length`, 'tokenizer.chat_template'].map((key) =>
    metadata.get(key),
  );
  const projector = config.projector ?? (await projectorsOf(path))[0];
  return {
    context: config.context ?? Math.min(typeof trained === 'number' ? trained : Infinity, plainContext),
    canCallTools: typeof template === 'string' && template.includes('tool_calls'),
    vision: projector !== undefined || { code: 'noProjector' },
  };
}
