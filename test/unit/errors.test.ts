import { expect, it } from 'vitest';
import { commandLine } from '../../extension/cli/wording';
import { editorFront } from '../../extension/editor/ui/wording';
import { type ErrorData, word } from '../../extension/errors/catalogue';

it.each<[ErrorData, onCommandLine: string, inEditor: string]>([
  [{ code: 'invalidOption', name: 'chat.topK', given: '"x"' }, '--top-k is "x"', 'The setting shardscope.chat.topK is'],
  [{ code: 'tokensBeyondContext', amount: 9, limit: 8 }, 'Raise --context.', 'Raise the setting shardscope.context.'],
  [{ code: 'noSuchDevice', name: 'CUDA3', present: ['cpu'] }, '`shardscope devices`', 'The Devices view'],
  [{ code: 'prefixed', prefix: 'Image 2:', error: { code: 'noProjector' } }, '--projector', 'shardscope.projector'],
])('gives each front its own remedy for %j', (error, onCommandLine, inEditor) => {
  expect(word(error, commandLine)).toContain(onCommandLine);
  expect(word(error, commandLine)).not.toContain(inEditor);
  expect(word(error, editorFront)).toContain(inEditor);
  expect(word(error, editorFront)).not.toContain(onCommandLine);
});
