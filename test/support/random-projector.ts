import { field } from '../../extension/models/gguf/encoding';
import { writeGguf } from '../../extension/models/gguf/writer';
import { randomWeights } from './random-weights';

const [width, patch, side] = [32, 4, 32];

/** Writes a projector of Qwen3-VL's kind for a model of this width. It makes a row of every 8 by 8 pixels. */
export async function writeRandomProjector(path: string, modelWidth: number): Promise<void> {
  const { tensor, matrix, norm, bias } = randomWeights(7, 'f32');
  const linear = (name: string, from: number, to: number) => [matrix(name, from, to), bias(name, to)];
  const layerNorm = (name: string) => [norm(name, width), bias(name, width)];
  const patches = (name: string) => tensor(name, [patch, patch, 3, width], 0, 0.2);
  await writeGguf(
    path,
    {
      'general.architecture': field.string('clip'),
      'general.type': field.string('mmproj'),
      'clip.projector_type': field.string('qwen3vl_merger'),
      'clip.has_vision_encoder': field.boolean(true),
      'clip.use_gelu': field.boolean(true),
      'clip.vision.embedding_length': field.uint32(width),
      'clip.vision.feed_forward_length': field.uint32(2 * width),
      'clip.vision.block_count': field.uint32(1),
      'clip.vision.projection_dim': field.uint32(modelWidth),
      'clip.vision.attention.head_count': field.uint32(2),
      'clip.vision.attention.layer_norm_epsilon': field.float32(1e-6),
      'clip.vision.image_size': field.uint32(side),
      'clip.vision.patch_size': field.uint32(patch),
      'clip.vision.image_mean': field.float32s([0.5, 0.5, 0.5]),
      'clip.vision.image_std': field.float32s([0.5, 0.5, 0.5]),
    },
    [
      patches('v.patch_embd.weight'),
      patches('v.patch_embd.weight.1'),
      bias('v.patch_embd', width),
      matrix('v.position_embd', width, (side / patch) ** 2),
      ...layerNorm('v.blk.0.ln1'),
      ...linear('v.blk.0.attn_qkv', width, 3 * width),
      ...linear('v.blk.0.attn_out', width, width),
      ...layerNorm('v.blk.0.ln2'),
      ...linear('v.blk.0.ffn_up', width, 2 * width),
      ...linear('v.blk.0.ffn_down', 2 * width, width),
      ...layerNorm('v.post_ln'),
      ...linear('mm.0', 4 * width, 4 * width),
      ...linear('mm.2', 4 * width, modelWidth),
    ],
  );
}
