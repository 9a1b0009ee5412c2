// `npm run bench -- --model FILE --devices LIST` runs us and stock llama-bench in turn, and compares them.
// `npm run bench -- --compile` times the compiling of a step instead.

import { mkdtemp, rm } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { formatTable } from '../extension/cli/output';
import { buildAll, nativeOptions } from './lib/build-all';
import { contenders, type Contender, type Figures } from './lib/contenders';
import { text, wholeNumbersOf } from './lib/flags';
import { buildNative } from './lib/native';
import { workingFolder } from './lib/paths';
import { main, run } from './lib/shell';
import { spread } from './lib/spread';

type Results = Map<Contender, Figures[]>;

const columns = [
  { title: 'prompt, tokens/s', digits: 1, read: ({ prompt }: Figures) => prompt || NaN },
  { title: 'generation, tokens/s', digits: 1, read: ({ generation }: Figures) => generation || NaN },
  { title: 'peak memory, MiB', digits: 0, read: ({ peakBytes }: Figures) => peakBytes / 2 ** 20 || NaN },
];

main(async () => {
  const { values } = parseArgs({
    options: {
      compile: { type: 'boolean' },
      model: text(''),
      devices: text('cpu,cpu'),
      threads: text(String(availableParallelism())),
      'prompt-tokens': text('512'),
      'generate-tokens': text('128'),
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
  const read = wholeNumbersOf<'threads' | 'prompt-tokens' | 'generate-tokens' | 'rounds'>(values);
  const task = {
    model: resolve(workingFolder, values.model),
    devices: values.devices,
    threads: String(read('threads')),
    promptTokens: String(read('prompt-tokens')),
    generateTokens: String(read('generate-tokens')),
  };
  const rounds = read('rounds');
  if (rounds === 0) throw new Error('--rounds must be 1 or more.');
  if (process.platform === 'win32') throw new Error('This benchmark runs the plug-in, which needs Linux or macOS.');
  await buildAll();

  const folder = await mkdtemp(join(tmpdir(), 'shardscope-bench-'));
  try {
    process.stdout.write(report(await race(await contenders(folder, task), rounds)));
  } finally {
    await rm(folder, { recursive: true });
  }
});

/** In turn, forwards and then backwards, so that a machine that speeds up or slows down favours none of them. */
async function race(all: Contender[], rounds: number): Promise<Results> {
  const results: Results = new Map(all.map((contender) => [contender, []]));
  for (let round = 1; round <= rounds; round++) {
    console.error(`Round ${round} of ${rounds}`);
    for (const contender of round % 2 === 1 ? all : all.toReversed())
      results.get(contender)?.push(await contender.run());
  }
  return results;
}

/** A ratio is taken within each round, whose runs saw the machine in much the same state. */
function report(results: Results): string {
  const rows = [...results].flatMap(([{ name, baselines }, runs]) => [
    [name, ...columns.map(({ read, digits }) => spread(runs.map(read), digits))],
    ...baselines.map((baseline) => {
      const ratios = (read: (figures: Figures) => number): number[] =>
        (results.get(baseline) ?? []).map((theirs, round) => read(runs[round] ?? theirs) / read(theirs));
      return [`  ÷ ${baseline.name}`, ...columns.map(({ read }) => spread(ratios(read), 2))];
    }),
  ]);
  return formatTable([['median (range)', ...columns.map(({ title }) => title)], ...rows]);
}
