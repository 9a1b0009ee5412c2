import { ModelError } from '../../errors/errors';
import { type FileStamps, findChangedFile, stampFiles } from '../../platform/file-stamps';
import { draftFileOf, type EngineConfig, templateFileOf } from '../../protocol/options/engine-config';

/** Those that the configuration names, with all parts of a model that has several. */
export function stampModelFiles(config: EngineConfig): FileStamps {
  const named = [config.model, draftFileOf(config), config.lora, config.projector, templateFileOf(config)];
  return stampFiles(named.filter((path) => path !== undefined).flatMap(partsOf));
}

export function refuseChangedFiles(stamps: FileStamps): void {
  const changed = findChangedFile(stamps);
  if (changed) throw new ModelError({ code: 'fileChanged', path: changed });
}

/** llama.cpp finds the other parts by the first one's name. */
function partsOf(path: string): string[] {
  const [, stem, count] = /^(.*)-00001-of-(\d{5})\.gguf$/.exec(path) ?? [];
  if (!stem || !count) return [path];
  const part = (index: number): string => `${stem}-${String(index + 1).padStart(5, '0')}-of-${count}.gguf`;
  return Array.from({ length: Number(count) }, (_, index) => part(index));
}
