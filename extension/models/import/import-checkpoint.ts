import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { GGMLFileQuantizationType } from '@huggingface/gguf';
import { moveIntoPlace } from '../../platform/replace-file';
import { field } from '../gguf/encoding';
import { writeGguf } from '../gguf/writer';
import { readConfig, shapeFields } from './config';
import { convertWeight } from './convert-weight';
import { ropeTensors } from './rope';
import { indexTensors, isWeightsFile } from './safetensors';
import { samplingFields } from './sampling';
import { tokenizerFields } from './tokenizer';
import { mapWeights } from './weight-map';

export interface ImportOptions {
  /** The model's name, as it is shown. */
  name: string;
  signal?: AbortSignal;
  /** In bytes of the checkpoint's weights. */
  onProgress?: (doneBytes: number, totalBytes: number) => void;
}

/**
 * Converts a folder with a Llama, Qwen or Granite checkpoint to an F16 GGUF file, which appears whole or not at all.
 * What would not come out faithfully is refused with a CheckpointError.
 */
export async function importCheckpoint(folder: string, path: string, options: ImportOptions): Promise<void> {
  const config = await readConfig(folder);
  const weights = mapWeights(config, await indexTensors(folder));
  const fields = {
    'general.architecture': field.string(config.architecture),
    'general.type': field.string('model'),
    'general.name': field.string(options.name),
    'general.file_type': field.uint32(GGMLFileQuantizationType.F16),
    ...(await samplingFields(folder)),
    ...shapeFields(config),
    ...(await tokenizerFields(folder, config)),
  };

  const totalBytes = weights.reduce((sum, { stored }) => sum + stored.bytes, 0);
  let doneBytes = 0;
  const advance = (bytes: number): void => {
    doneBytes += bytes;
    options.onProgress?.(doneBytes, totalBytes);
  };
  const tensors = [...ropeTensors(config.rope), ...weights.map((weight) => convertWeight(weight, advance))];

  const unfinished = `${path}.${randomUUID()}.partial`;
  try {
    await writeGguf(unfinished, fields, tensors, options.signal);
    await moveIntoPlace(unfinished, path);
  } finally {
    await rm(unfinished, { force: true });
  }
}

/** Throws the CheckpointError that an import would, as far as that shows without the weights. */
export async function checkSettings(folder: string): Promise<void> {
  await tokenizerFields(folder, await readConfig(folder));
}

/** What the importer reads besides the weights. */
export const settingsFiles = [
  'config.json',
  'generation_config.json',
  'tokenizer.json',
  'tokenizer_config.json',
  'chat_template.jinja',
];

/** Whether the importer reads a file of this name, and so whether it is worth downloading. */
export const isCheckpointFile = (name: string): boolean => settingsFiles.includes(name) || isWeightsFile(name);
