import { field } from '../../extension/models/gguf/encoding';
import { writeGguf } from '../../extension/models/gguf/writer';
import { layerOf } from './random-layers';
import { completeModel, shapeFields, tokenizerFields, type RandomModel } from './random-model';
import { randomWeights } from './random-weights';

const [blockSize, kernel, groupSize, rank, candidates] = [8, 2, 16, 16, 4];

/** Writes a drafter for a random model. Like trained ones, it borrows that model's embeddings and output head. */
export async function writeRandomDflash(path: string, version: 1 | 2, options: Partial<RandomModel>): Promise<void> {
  const target = completeModel(options);
  const { width, vocabulary } = target;
  const model: RandomModel = { ...target, architecture: 'qwen3', layers: 2 };
  const layersRead = [1, target.layers - 1];
  const weights = randomWeights(target.seed + 1, target.type);
  const { tensor, matrix, norm } = weights;

  const layers = Array.from({ length: model.layers }, (_, index) => index);
  const tensors = [
    matrix('fc', layersRead.length * width, width),
    norm('enc.output_norm', width),
    norm('output_norm', width),
    ...layers.flatMap((index) => layerOf(model, index, weights)),
  ];
  const convolutionsAndSelector = [
    ...layers
      .flatMap((index) => [`blk.${index}.attn_conv`, `blk.${index}.ffn_conv`])
      .flatMap((name) => [
        tensor(`${name}_base`, [width, kernel, 2], 0.4, 0.1),
        tensor(`${name}_proj.weight`, [width, (2 * kernel * width) / groupSize], 0, 0.1 * width ** -0.5),
      ]),
    matrix('selector_predecessor', rank, vocabulary),
    matrix('selector_successor', rank, vocabulary),
    matrix('selector_hidden', width, rank),
  ];
  const fields = {
    target_layers: field.int32s(layersRead),
    block_size: field.uint32(blockSize),
    ...(target.architecture === 'qwen35' && {
      'rope.dimension_sections': field.int32s([width / target.heads / 2, 0, 0, 0]),
    }),
    ...(version === 2 && {
      conv_kernel_size: field.uint32(kernel),
      conv_group_size: field.uint32(groupSize),
      selector_rank: field.uint32(rank),
      selector_top_k: field.uint32(candidates),
    }),
  };
  await writeGguf(
    path,
    {
      ...shapeFields(model, 'dflash', fields),
      ...tokenizerFields(model),
      'tokenizer.ggml.mask_token_id': field.uint32(0),
    },
    version === 2 ? [...tensors, ...convolutionsAndSelector] : tensors,
  );
}
