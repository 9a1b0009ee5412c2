import { checkAdapterFile, checkModelFile, checkProjectorFile } from './model-file';
import { draftFileOf, type EngineConfig } from '../protocol/engine-config';

/** Throws an `InputError` for a bad file. Of a model in several parts, the result names the first. */
export async function checkFiles(config: EngineConfig): Promise<EngineConfig> {
  if (config.lora) await checkAdapterFile(config.lora);
  if (config.projector) await checkProjectorFile(config.projector);
  const model = (await checkModelFile(config.model)).path;
  const drafter = draftFileOf(config);
  return { ...config, model, ...(drafter && { draft: (await checkModelFile(drafter)).path }) };
}
