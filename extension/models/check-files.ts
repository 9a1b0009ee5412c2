import type { ErrorData } from '../errors/catalogue';
import { dataOf, InputError } from '../errors/errors';
import { draftFileOf, type EngineConfig } from '../protocol/options/engine-config';
import { checkAdapterFile, checkMainModel, checkModelFile, checkProjectorFile } from './model-file';

/** Throws an `InputError` for a bad file. Of a model in several parts, the result names the first. */
export async function checkFiles(config: EngineConfig): Promise<EngineConfig> {
  for (const [option, check] of [
    ['lora', checkAdapterFile],
    ['projector', checkProjectorFile],
  ] as const) {
    const path = config[option];
    if (path) await check(path).catch(ifMissing({ code: 'companionMissing', path, option }));
  }
  const model = (await checkMainModel(config.model)).path;
  const path = draftFileOf(config);
  // Whatever is not the name of a built-in drafter is taken as a path, and so is a misspelt name.
  const drafter = path && (await checkModelFile(path).catch(ifMissing({ code: 'drafterMissing', path })));
  return { ...config, model, ...(drafter && { draft: drafter.path }) };
}

const ifMissing =
  (instead: ErrorData) =>
  (error: unknown): never => {
    throw dataOf(error).code === 'fileMissing' ? new InputError(instead) : error;
  };
