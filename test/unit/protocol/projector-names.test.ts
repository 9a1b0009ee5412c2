import { expect, it } from 'vitest';
import { chooseProjectors } from '../../../extension/protocol/projector-names';

const smol = ['SmolVLM-256M-Instruct-Q8_0.gguf', 'mmproj-SmolVLM-256M-Instruct-f16.gguf'];

it.each([
  ['a general name', 'Qwen3.5-4B-Q4_K_M.gguf', ['mmproj-F16.gguf', 'README.md'], ['mmproj-F16.gguf']],
  ['any name that no other model claims', 'model.gguf', ['eyes.mmproj.gguf'], ['eyes.mmproj.gguf']],
  ["the model's name before a general one", smol[0], ['mmproj-model-f16.gguf', smol[1]], [smol[1]]],
  ["never another model's", 'SmolLM2-135M-Instruct-F16.gguf', smol, []],
  [
    'the right size',
    'gemma-3-12b-it-00001-of-00002.gguf',
    ['mmproj-gemma-3-1.gguf', 'mmproj-gemma-3-12b-BF16.gguf'],
    ['mmproj-gemma-3-12b-BF16.gguf'],
  ],
  ['no unfinished download', 'model.gguf', ['mmproj.gguf.partial', '.mmproj.gguf'], []],
])('chooses %s', (_, model, others, expected) => {
  expect(chooseProjectors(model, [model, ...others])).toEqual(expected);
});
