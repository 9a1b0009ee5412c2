// `npm run bench -- --model FILE --devices LIST` runs us and stock llama-bench in turn, and compares them.
// `--workers N` runs both on that many servers on loopback, in place of the devices.
// `npm run bench -- --compile` times the compiling of a step instead.

import { mkdtemp, rm } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { buildAll, nativeOptions } from '../../../scripts/lib/build-all';
import { text, wholeNumbersOf } from '../../../scripts/lib/flags';
import { buildNative } from '../../../scripts/lib/native';
import { workingFolder } from '../../../scripts/lib/paths';
import { main, run } from '../../../scripts/lib/shell';
import { contenders } from './contenders';
import { race } from './race';
import { raceOnWorkers } from './worker-race';

main(async () => {
  const { values } = parseArgs({
    options: {
      compile: { type: 'boolean' },
      model: text(''),
      devices: text('cpu,cpu'),
      threads: text(String(availableParallelism())),
      'prompt-tokens': text('512'),
      'generate-tokens': text('128'),
      workers: text('0'),
      rounds: text('5'),
    },
  });
  if (values.compile) {
    await run(join(await buildNative(nativeOptions(), ['compile-bench']), 'bin/compile-bench'), [], {
      stdio: 'inherit',
    });
    return;
  }
  if (!values.model) throw new Error('Name a GGUF file: npm run bench -- --model FILE [--devices LIST] [--rounds N]');
  const read = wholeNumbersOf<'threads' | 'prompt-tokens' | 'generate-tokens' | 'workers' | 'rounds'>(values);
  const [workers, rounds] = [read('workers'), read('rounds')];
  if (rounds === 0) throw new Error('--rounds must be 1 or more.');
  if (process.platform === 'win32') throw new Error('This benchmark runs the plug-in, which needs Linux or macOS.');
  if (workers > 0 && process.platform !== 'linux') throw new Error('--workers counts bytes as only Linux can.');
  const task = {
    model: resolve(workingFolder, values.model),
    devices: values.devices,
    threads: read('threads'),
    promptTokens: read('prompt-tokens'),
    generateTokens: read('generate-tokens'),
    llamaBench: join(await buildNative(nativeOptions(), ['llama-bench']), 'bin/llama-bench'),
  };
  await buildAll();
  if (workers > 0) {
    process.stdout.write(await raceOnWorkers(task, workers, rounds));
    return;
  }

  const folder = await mkdtemp(join(tmpdir(), 'shardscope-bench-'));
  try {
    const { table, failures } = await race(await contenders(task, folder), rounds);
    process.stdout.write(table);
    if (failures.length > 0) process.exitCode = 1;
  } finally {
    await rm(folder, { recursive: true });
  }
});
