import * as z from 'zod';
import { field, type Fields } from '../gguf/encoding';
import { CheckpointError, readJson } from './checkpoint-json';

const float = z.number().transform(field.float32).optional().catch(undefined);

const generationSchema = z.object({
  temperature: float,
  top_k: z.int32().transform(field.int32).optional().catch(undefined),
  top_p: float,
  min_p: float,
  repetition_penalty: float,
});

/** The sampling that the model's makers recommend. It is only advice, so a missing or damaged file is no fault. */
export async function samplingFields(folder: string): Promise<Fields> {
  try {
    const advice = await readJson(folder, 'generation_config.json', generationSchema);
    return {
      'general.sampling.temp': advice.temperature,
      'general.sampling.top_k': advice.top_k,
      'general.sampling.top_p': advice.top_p,
      'general.sampling.min_p': advice.min_p,
      'general.sampling.penalty_repeat': advice.repetition_penalty,
    };
  } catch (error) {
    if (error instanceof CheckpointError) return {};
    throw error;
  }
}
