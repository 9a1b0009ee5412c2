import { readGgufFile } from '../../models/gguf/file';
import { checkModelFile } from '../../models/model-file';
import type { ModelInfo } from '../../protocol/engine-api';
import type { EngineConfig } from '../../protocol/engine-config';

/** The engine's limit on a context that the user has not set. */
const maxDefaultContext = 8192;

/** What a model is likely to be able to do, by its header. The engine has the last word once it has loaded it. */
export async function foresee(config: EngineConfig): Promise<Pick<ModelInfo, 'context' | 'canCallTools' | 'vision'>> {
  const { path, architecture } = await checkModelFile(config.model);
  const { metadata } = await readGgufFile(path);
  const [trained, template] = [`${architecture}.context_length`, 'tokenizer.chat_template'].map((key) =>
    metadata.get(key),
  );
  return {
    context: config.context ?? Math.min(typeof trained === 'number' ? trained : Infinity, maxDefaultContext),
    canCallTools: typeof template === 'string' && template.includes('tool_calls'),
    vision: config.projector !== undefined || 'No projector is set.',
  };
}
