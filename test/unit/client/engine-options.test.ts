import { homedir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parseEngineOptions } from '../../../extension/client/engine-options';
import { InputError } from '../../../extension/errors/errors';

const parse = (options: object) => parseEngineOptions({ model: '~/m.gguf', ...options });

describe('engine options', () => {
  it('are read as people type them', () => {
    const typed = {
      devices: 'cuda0, CUDA1',
      split: '60%, 40 %',
      memory: '8 GB,1.5GiB',
      maxBuffer: '64m',
      cacheType: 'Q8_0',
    };
    expect(parse({ ...typed, flashAttention: 'OFF', kvOnHost: true, threads: 4, context: null, lora: ' ' })).toEqual({
      model: join(homedir(), 'm.gguf'),
      devices: ['cuda0', 'CUDA1'],
      split: [60, 40],
      memory: [8 * 2 ** 30, 1.5 * 2 ** 30],
      maxBuffer: 64 * 2 ** 20,
      cacheType: ['q8_0', 'q8_0'],
      flashAttention: false,
      kvOnHost: true,
      threads: 4,
    });
  });

  it.each([
    ['devices', 'cuda:0 cuda:1', ['cuda0', 'cuda1']],
    ['devices', 'Vulkan0; rpc:box:50052,', ['Vulkan0', 'rpc:box:50052']],
    ['memory', '65536,24B', [65536, 24]],
    ['flashAttention', 'auto', undefined],
    ['split', '3:1', [3, 1]],
    ['split', '60 / 40', [60, 40]],
  ])('take %s of "%s" too', (name, text, value) => expect(parse({ [name]: text })[name]).toEqual(value));

  it.each([
    ['devices', 'cpu,,cpu'],
    ['devices', Array(17).fill('cpu').join()],
    ['split', '3,-1'],
    ['maxBuffer', '0'],
    ['memory', '8 parsecs'],
    ['memory', '24,24'],
    ['threads', '1.5'],
    ['cacheType', 'f16,f16,f16'],
  ])('refuse %s of "%s"', (name, value) => {
    expect(() => parse({ [name]: value })).toThrow(
      new InputError({ code: 'invalidOption', name, given: `"${value}"` }),
    );
  });
});
