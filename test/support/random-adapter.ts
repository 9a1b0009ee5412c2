import { GGMLQuantizationType } from '@huggingface/gguf';
import { bytesOf, field } from '../../extension/models/gguf/encoding';
import { writeGguf } from '../../extension/models/gguf/writer';

/** A LoRA adapter for every matrix in the layers of `writeRandomModel`'s default model. */
export function writeRandomAdapter(path: string): Promise<void> {
  const rank = 8;
  const matrices = {
    attn_q: [256, 256],
    attn_k: [256, 128],
    attn_v: [256, 128],
    attn_output: [256, 256],
    ffn_gate: [256, 768],
    ffn_up: [256, 768],
    ffn_down: [768, 256],
  };
  let counter = 0;
  const tensor = (name: string, columns: number, rows: number) => {
    const values = new Float32Array(columns * rows).map(() => Math.sin(++counter * counter) / Math.sqrt(columns));
    return { name, type: GGMLQuantizationType.F32, shape: [columns, rows], chunks: () => [bytesOf(values)] };
  };
  const tensors = [0, 1, 2, 3].flatMap((layer) =>
    Object.entries(matrices).flatMap(([name, [from, to]]) => [
      tensor(`blk.${layer}.${name}.weight.lora_a`, from, rank),
      tensor(`blk.${layer}.${name}.weight.lora_b`, rank, to),
    ]),
  );
  const fields = {
    'general.architecture': field.string('llama'),
    'general.type': field.string('adapter'),
    'adapter.type': field.string('lora'),
    'adapter.lora.alpha': field.float32(rank),
  };
  return writeGguf(path, fields, tensors);
}
