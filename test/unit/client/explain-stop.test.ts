import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { describeExit, explainStop } from '../../../extension/client/explain-stop';
import { scratchFolder } from '../../support/scratch-folder';

const cudaAbort = (cause: string) =>
  `CUDA error: ${cause}\n  current device: 1, in function f at /src/ggml-cuda.cu:9\n  cudaCall()\n/src/ggml-cuda.cu:111: CUDA error\n`;
const survived = `alloc: failed to allocate buffer of size 9\n${'Connected to rpc:a:1\n'.repeat(5)}`;

it.each([
  [
    cudaAbort('an illegal memory access'),
    /crashed \(SIGABRT\): CUDA error: an illegal memory access, on CUDA1\. Its log/,
  ],
  [survived + cudaAbort('an illegal memory access'), /illegal memory access/],
  [cudaAbort('out of memory'), /ran out of memory\. Free some/],
  ["terminate called after throwing an instance of 'std::bad_alloc'\n  what():  std::bad_alloc\n", /ran out of memory/],
  [`FATAL ERROR: JavaScript heap out of memory\n${' 1: 0xb8 node::Abort()\n'.repeat(30)}`, /ran out of memory/],
  ['/src/ggml-metal-context.m:12: fatal error\n', /: ggml-metal-context\.m:12: fatal error\./],
  [survived, /^The engine crashed \(SIGABRT\)\. Its log is/],
])('finds the cause of a crash in the log %j', async (text, expected) => {
  const log = join(scratchFolder(), 'log');
  const earlier = 'fatal: an earlier engine ran out of memory\n';
  writeFileSync(log, earlier + text);
  expect((await explainStop(log, earlier.length, describeExit(null, 'SIGABRT'))).message).toMatch(expected);
});

it('knows a crash on Windows by its status', () => {
  expect(describeExit(0xc0000005, null)).toBe('crashed (0xc0000005)');
});
