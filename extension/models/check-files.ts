import { dataOf, InputError } from '../errors/errors';
import { draftFileOf, type EngineConfig } from '../protocol/options/engine-config';
import { checkAdapterFile, checkMainModel, checkModelFile, checkProjectorFile } from './model-file';

/** Throws an `InputError` for a bad file. Of a model in several parts, the result names the first. */
export async function checkFiles(config: EngineConfig): Promise<EngineConfig> {
  if (config.lora) await checkAdapterFile(config.lora);
  if (config.projector) await checkProjectorFile(config.projector);
  const model = (await checkMainModel(config.model)).path;
  const drafter = draftFileOf(config);
  return { ...config, model, ...(drafter && { draft: await checkDrafter(drafter) }) };
}

/** Whatever is not the name of a built-in one is taken as a path, and so is a misspelt name. */
async function checkDrafter(path: string): Promise<string> {
  try {
    return (await checkModelFile(path)).path;
  } catch (error) {
    if (dataOf(error).code !== 'fileMissing') throw error;
    throw new InputError({ code: 'drafterMissing', path });
  }
}
