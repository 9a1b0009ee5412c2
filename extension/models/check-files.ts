import { checkAdapterFile, checkModelFile } from './model-file';
import type { EngineConfig } from '../protocol/engine-config';

/** Throws an `InputError` for a bad file. Of a model in several parts, the result names the first. */
export async function checkFiles(config: EngineConfig): Promise<EngineConfig> {
  if (config.lora) await checkAdapterFile(config.lora);
  return { ...config, model: (await checkModelFile(config.model)).path };
}
