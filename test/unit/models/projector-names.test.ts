import { expect, it } from 'vitest';
import { chooseProjectors } from '../../../extension/models/identity/projector-names';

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
  ['none with a general name among several models', 'a-7B-Q8_0.gguf', ['b-7B-Q8_0.gguf', 'mmproj-F16.gguf'], []],
  [
    "a general name among one model's files",
    'm-Q8_0.gguf',
    ['m-UD-Q2_K_XL.gguf', 'm.i1-IQ4_XS.gguf', 'm-MXFP4_MOE-v2.gguf', 'mtp-m-F16.gguf', 'imatrix_m.gguf', 'mmproj.gguf'],
    ['mmproj.gguf'],
  ],
  ['one folder up', 'Q8_0/m-Q8_0.gguf', ['Q4_0/m-Q4_0.gguf', 'mmproj.gguf'], ['mmproj.gguf']],
  ['one folder up, by name', '/a/m.gguf', ['/b/n.gguf', '/mmproj-m.gguf', '/mmproj-n.gguf'], ['/mmproj-m.gguf']],
  ['none one folder up, among several models', 'a/model.gguf', ['b/model.gguf', 'mmproj.gguf'], []],
  ['none two folders up', 'a/b/m.gguf', ['mmproj-m.gguf'], []],
  ['its own folder first', 'a/m.gguf', ['a/mmproj.gguf', 'mmproj.gguf'], ['a/mmproj.gguf']],
  ['no unfinished download', 'model.gguf', ['mmproj.gguf.partial', '.mmproj.gguf'], []],
])('chooses %s', (_, model, others, expected) => {
  expect(chooseProjectors(model, [model, ...others])).toEqual(expected);
});
