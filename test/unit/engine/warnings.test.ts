import { expect, it } from 'vitest';
import { warningsFor } from '../../../extension/engine/pool/warnings';

const warnings = (header: Record<string, string>) =>
  warningsFor(
    {
      native: { metadata: (key) => header[key.replace('tokenizer.ggml.', '')] },
      facts: { trainedContext: 4096, vocabulary: 100, hasChatTemplate: true },
      options: {},
    },
    'Tiny',
    'chat',
    4096,
  );

it.each([
  [{ model: 'gpt2', pre: 'qwen2', eos_token_id: '99' }, []],
  [{ model: 'llama' }, []],
  [{ model: 'gpt2' }, [{ code: 'noPreTokenizer', name: 'Tiny' }]],
  [{ model: 'llama', eos_token_id: '100' }, [{ code: 'noEndToken', name: 'Tiny' }]],
])('warns as llama.cpp does of the tokenizer %j', (header, expected) => {
  expect(warnings(header)).toEqual(expected);
});
