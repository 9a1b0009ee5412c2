// `npm run bench:limits` measures time and memory at an input's usual size and at ten times that, and how soon an input
// past its limit is refused. `npm run bench:limits -- header snapshot` measures only those.

import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs, promisify } from 'node:util';
import { formatInteger } from '../../../extension/base/text';
import { formatTable } from '../../../extension/cli/output';
import { buildAll } from '../../../scripts/lib/build-all';
import { text, wholeNumbersOf } from '../../../scripts/lib/flags';
import { modelFile } from '../../../scripts/lib/hub-model';
import { root } from '../../../scripts/lib/paths';
import { main } from '../../../scripts/lib/shell';
import { spread } from '../spread';
import { inputs, type InputName } from './inputs';
import type { Figures, Order } from './trial';

const columns = [
  { title: 'ms', digits: 1, read: ({ milliseconds }: Figures) => milliseconds },
  { title: 'more MiB', digits: 1, read: ({ clientBytes }: Figures) => clientBytes / 2 ** 20 },
  { title: 'more MiB in the engine', digits: 1, read: ({ engineBytes }: Figures) => engineBytes / 2 ** 20 || NaN },
];

main(async () => {
  const { values, positionals } = parseArgs({
    options: { model: text('HuggingFaceTB/SmolLM2-135M-Instruct'), rounds: text('3') },
    allowPositionals: true,
  });
  const rounds = wholeNumbersOf(values)('rounds');
  const names = (positionals.length > 0 ? positionals : Object.keys(inputs)).map(toInputName);
  const model = await modelFile(values.model);
  await buildAll();

  const folder = await mkdtemp(join(tmpdir(), 'shardscope-bench-'));
  try {
    const rows: string[][] = [];
    for (const name of names) rows.push(...(await measure({ name, model, path: join(folder, name) }, rounds)));
    process.stdout.write(formatTable([['median (range)', 'size', ...columns.map(({ title }) => title)], ...rows]));
  } finally {
    await rm(folder, { recursive: true });
  }
});

function toInputName(name: string): InputName {
  if (Object.hasOwn(inputs, name)) return name as InputName;
  throw new Error(`There is no input "${name}". Choose from: ${Object.keys(inputs).join(', ')}.`);
}

/** A row for each of an input's three sizes. */
async function measure(common: Omit<Order, 'size'>, rounds: number): Promise<string[][]> {
  const { unit, usual, excessive, write } = inputs[common.name];
  const rows: string[][] = [];
  for (const size of [usual, 10 * usual, excessive]) {
    const order = { ...common, size };
    const label = `${formatInteger(size)} ${unit}${size === excessive ? ', refused' : ''}`;
    console.error(`${order.name}: ${label}`);
    await write?.(order);
    const runs: Figures[] = [];
    while (runs.length < rounds) runs.push(await runTrial(order));
    rows.push([order.name, label, ...columns.map(({ read, digits }) => spread(runs.map(read), digits))]);
  }
  return rows;
}

/** In a process of its own, since a process's peak of memory never falls. */
async function runTrial(order: Order): Promise<Figures> {
  const args = ['--import', 'tsx', 'test/benchmarks/limits/trial.ts', JSON.stringify(order)];
  return JSON.parse((await promisify(execFile)(process.execPath, args, { cwd: root })).stdout) as Figures;
}
