// `npm run soak` has three windows use one engine through thousands of operations and many faults.
// See docs/internals/testing.md.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { text, wholeNumbersOf } from '../../scripts/lib/flags';
import { dist } from '../../scripts/lib/paths';
import { findProgram } from '../../scripts/lib/shell';
import { UnavailableError } from '../../scripts/lib/system-packages';
import { exitWith } from '../support/unavailable';
import { findLeaks, printLevels, printWork } from './report';
import { Soak } from './soak';
import { Stage } from './stage';

/** In a shorter soak, the caches are still filling when warm-up ends. */
const operationsToJudgeMemory = 10_000;

async function main() {
  const { values } = parseArgs({ options: { seed: text('1'), operations: text('10000'), faults: text('100') } });
  const read = wholeNumbersOf(values);
  const plan = { seed: read('seed'), operations: read('operations'), faults: read('faults') };
  if (!findProgram('prlimit')) throw new UnavailableError('The soak needs Linux, and prlimit from util-linux.');
  if (!existsSync(join(dist, 'engine.js'))) throw new Error('There is no engine to soak. Run npm run build.');

  const stage = await Stage.open();
  const soak = new Soak(stage, plan, () => {
    if (process.stderr.isTTY)
      process.stderr.write(`${soak.operations.total} operations, ${soak.injected.total} faults\r`);
  });
  const levels = await soak.run();
  console.log(`Seed ${plan.seed}, in ${Math.round(process.uptime())} s.`.padEnd(40));
  printWork(soak, stage);
  printLevels(levels);

  const judgesMemory = plan.operations >= operationsToJudgeMemory;
  if (!judgesMemory)
    console.log(`Memory is judged from ${operationsToJudgeMemory} operations on; threads and files always.`);
  const leaks = findLeaks(levels).filter(({ isBytes }) => judgesMemory || !isBytes);
  if (leaks.length > 0) throw new Error(`These have grown too much: ${leaks.map(({ name }) => name).join(', ')}.`);
}

// The stage ends its processes when this one exits.
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => process.exit(1));
main()
  .catch(exitWith)
  .finally(() => process.exit());
