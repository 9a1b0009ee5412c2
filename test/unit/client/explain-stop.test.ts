import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { explainFailedStart, explainStop } from '../../../extension/client/explain-stop';
import { stampFiles } from '../../../extension/platform/file-stamps';
import { markedLine } from '../../../extension/platform/log-marks';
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
  ['/src/ggml-cpu.c:3: GGML_ASSERT(rc == 0) failed\n', /could not start a thread.*End other programs/],
  [survived, /^The engine crashed \(SIGABRT\)\. Its log is/],
])('finds the cause of a crash in the log %j', async (text, expected) => {
  const log = join(scratchFolder(), 'log');
  const earlier = 'fatal: an earlier engine ran out of memory\n';
  writeFileSync(log, earlier + text);
  expect((await explainStop(log, earlier.length, { signal: 'SIGABRT' })).message).toMatch(expected);
});

it.each(['', 'node[1]: pthread_create: Resource temporarily unavailable\n'])(
  'blames threads for an abort at the start, with the log %j',
  async (text) => {
    const log = join(scratchFolder(), 'log');
    writeFileSync(log, text);
    const { message } = await explainFailedStart(log, 0, { signal: 'SIGABRT' });
    expect(message).toMatch(/could not start.*too few threads.*raise the limit/);
  },
);

it('blames a crash on a loaded file that has changed, and on no other', async () => {
  const folder = scratchFolder();
  const [log, loaded, unloaded] = ['log', 'loaded', 'unloaded'].map((name) => join(folder, name));
  for (const path of [loaded, unloaded]) writeFileSync(path, 'weights');
  const line = (...paths: string[]) => `${markedLine('files', stampFiles(paths))}\n`;
  writeFileSync(log, line(unloaded, loaded) + line(loaded));
  const explain = async () => (await explainStop(log, 0, { signal: 'SIGBUS' })).message;
  writeFileSync(unloaded, '');
  expect(await explain()).toMatch(/^The engine crashed \(SIGBUS\)/);
  writeFileSync(loaded, '');
  expect(await explain()).toContain(`because ${loaded} was changed`);
});

it('knows a crash on Windows by its status', async () => {
  expect((await explainStop('none.log', 0, { status: 0xc0000005 })).message).toContain('crashed (0xc0000005)');
});

it('takes the cause that the engine or another client has logged', async () => {
  const log = join(scratchFolder(), 'log');
  const cause = { code: 'engineSilent', seconds: 60 } as const;
  writeFileSync(log, `${markedLine('stopped', cause)}\n${markedLine('stopped', cause).slice(0, -5)}`);
  expect((await explainStop(log, 0, { signal: 'SIGKILL' })).data).toEqual(cause);
});
