// `npm run bench -- --model FILE --devices LIST` runs us and stock llama-bench in turn, and compares the medians.

import { mkdtemp, rm } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { formatTable } from '../extension/cli/output';
import { buildAll } from './lib/build-all';
import { contenders, type Speeds } from './lib/contenders';
import { main } from './lib/shell';

main(async () => {
  const text = (value?: string) => ({ type: 'string', default: value }) as const;
  const { values } = parseArgs({
    options: {
      model: text(),
      devices: text('cpu,cpu'),
      threads: text(String(availableParallelism())),
      'prompt-tokens': text('512'),
      'generate-tokens': text('128'),
      rounds: text('5'),
    },
  });
  if (!values.model) throw new Error('Name a GGUF file: npm run bench -- --model FILE [--devices LIST] [--rounds N]');
  await buildAll();

  const folder = await mkdtemp(join(tmpdir(), 'shardscope-bench-'));
  try {
    const runners = await contenders(folder, {
      model: resolve(process.env.INIT_CWD ?? '.', values.model),
      devices: values.devices ?? '',
      threads: values.threads ?? '',
      promptTokens: values['prompt-tokens'] ?? '',
      generateTokens: values['generate-tokens'] ?? '',
    });
    const results = runners.map(({ name }) => ({ name, runs: [] as Speeds[] }));
    // In turn, so that a machine that speeds up or slows down does so for all of them.
    for (let round = 1; round <= Number(values.rounds); round++) {
      console.error(`Round ${round} of ${values.rounds ?? ''}`);
      for (const [index, runner] of runners.entries()) results[index]?.runs.push(await runner.run());
    }
    process.stdout.write(report(results));
  } finally {
    await rm(folder, { recursive: true });
  }
});

/** The first contender is the baseline. */
function report(results: { name: string; runs: Speeds[] }[]): string {
  const cells = (runs: Speeds[], test: keyof Speeds): string[] => {
    const speeds = runs.map((run) => run[test]);
    const baseline = median(results[0]?.runs.map((run) => run[test]) ?? []);
    if (baseline === 0) return ['-', '-'];
    const spread = `${Math.min(...speeds).toFixed(1)} to ${Math.max(...speeds).toFixed(1)}`;
    return [`${median(speeds).toFixed(1)} (${spread})`, `${(median(speeds) / baseline).toFixed(2)}×`];
  };
  return formatTable([
    ['tokens/s: median (range)', 'prompt', '', 'generation', ''],
    ...results.map(({ name, runs }) => [name, ...cells(runs, 'prompt'), ...cells(runs, 'generation')]),
  ]);
}

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] ?? 0) + (sorted[sorted.length >> 1] ?? 0)) / 2;
}
