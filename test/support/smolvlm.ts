import { GGMLQuantizationType } from '@huggingface/gguf';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { bytesOf, field } from '../../extension/models/gguf/encoding';
import { elementCount } from '../../extension/models/gguf/tensor-size';
import { writeGguf, type GgufTensor } from '../../extension/models/gguf/writer';
import { download } from '../../extension/models/hub/download';
import { listRepository } from '../../extension/models/hub/repository';
import { readConfig, shapeFields } from '../../extension/models/import/config';
import { convertWeight } from '../../extension/models/import/convert-weight';
import { isCheckpointFile } from '../../extension/models/import/import-checkpoint';
import { indexTensors, type StoredTensor } from '../../extension/models/import/safetensors';
import { tokenizerFields } from '../../extension/models/import/tokenizer';
import { mapWeights } from '../../extension/models/import/weight-map';
import { cachedFolder } from '../../scripts/lib/cached-folder';

const repository = 'HuggingFaceTB/SmolVLM-256M-Instruct';
const isOfProjector = (name: string) => /^model\.(vision_model|connector)\./.test(name);

/** The path of a trained vision model, with its projector beside it. The importer takes only text models. */
export async function smolVlm(): Promise<string> {
  const folder = await cachedFolder(`${repository.replace('/', '--')}-with-projector`, async (result, scratch) => {
    await Promise.all([mkdir(result), mkdir(scratch)]);
    for (const file of await listRepository(repository, {})) {
      if (isCheckpointFile(file.path)) await download(file, join(scratch, file.path));
    }
    const tensors = [...(await indexTensors(scratch))];
    await writeTextModel(
      join(result, 'SmolVLM.gguf'),
      scratch,
      tensors.filter(([name]) => !isOfProjector(name)),
    );
    await writeProjector(
      join(result, 'mmproj-SmolVLM.gguf'),
      tensors.filter(([name]) => isOfProjector(name)),
    );
  });
  return join(folder, 'SmolVLM.gguf');
}

async function writeTextModel(path: string, checkpoint: string, tensors: [string, StoredTensor][]) {
  const { text_config: textConfig } = JSON.parse(await readFile(join(checkpoint, 'config.json'), 'utf8'));
  await writeFile(
    join(checkpoint, 'config.json'),
    JSON.stringify({ ...textConfig, architectures: ['LlamaForCausalLM'] }),
  );
  const config = await readConfig(checkpoint);
  const weights = mapWeights(
    config,
    new Map(tensors.map(([name, stored]) => [name.replace('text_model.', ''), stored])),
  );
  await writeGguf(
    path,
    {
      'general.architecture': field.string('llama'),
      ...shapeFields(config),
      ...(await tokenizerFields(checkpoint, config)),
    },
    weights.map((weight) => convertWeight(weight, () => undefined)),
  );
}

const renamings = Object.entries({
  'model.connector.modality_projection.proj': 'mm.model.fc',
  'model.vision_model': 'v',
  'embeddings.patch_embedding': 'patch_embd',
  'embeddings.position_embedding': 'position_embd',
  'encoder.layers': 'blk',
  'self_attn.': 'attn_',
  '_proj.': '.',
  layer_norm: 'ln',
  post_layernorm: 'post_ln',
  'mlp.fc1': 'ffn_up',
  'mlp.fc2': 'ffn_down',
});

function writeProjector(path: string, tensors: [string, StoredTensor][]) {
  const convert = ([source, stored]: [string, StoredTensor]): GgufTensor => {
    const name = renamings.reduce((renamed, [from, to]) => renamed.replace(from, to), source);
    if (!name.includes('_embd')) return convertWeight({ name, stored }, () => undefined);
    async function* chunks() {
      yield bytesOf(await stored.read(0, elementCount(stored.shape)));
    }
    return { name, type: GGMLQuantizationType.F32, shape: stored.shape.toReversed(), chunks };
  };
  const sizes = {
    embedding_length: 768,
    feed_forward_length: 3072,
    block_count: 12,
    'attention.head_count': 12,
    projection_dim: 576,
    image_size: 512,
    patch_size: 16,
    'projector.scale_factor': 4,
    // The checkpoint's is 2048, which makes 17 tiles of every image.
    preproc_image_size: 512,
  };
  const fields = {
    'general.architecture': field.string('clip'),
    'clip.projector_type': field.string('idefics3'),
    'clip.has_vision_encoder': field.boolean(true),
    'clip.use_gelu': field.boolean(true),
    'clip.vision.attention.layer_norm_epsilon': field.float32(1e-6),
    'clip.vision.image_mean': field.float32s([0.5, 0.5, 0.5]),
    'clip.vision.image_std': field.float32s([0.5, 0.5, 0.5]),
    ...Object.fromEntries(Object.entries(sizes).map(([key, size]) => [`clip.vision.${key}`, field.uint32(size)])),
  };
  return writeGguf(path, fields, tensors.map(convert));
}
