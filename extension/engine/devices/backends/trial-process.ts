// A process that a bad driver may crash or hang: `node trial.js TASK`, with a `TrialTask` as JSON.

import { messageOf } from '../../../errors/errors';
import { loadAddon } from '../../addon';
import { tryPathHere } from '../all-reduce/trials';
import type { TrialNews, TrialTask } from './trial';

const task = JSON.parse(process.argv[2] ?? '') as TrialTask;

/** Resolves once it is on its way, so that a crash cannot lose it. */
const tell = (news: TrialNews): Promise<unknown> => new Promise((sent) => process.send?.(news, sent));

async function main(): Promise<unknown> {
  const addon = loadAddon(__dirname);
  if (task.kind === 'driver') return tell({ kind: 'driver', driver: await addon.nvidiaDriver() });
  if (task.kind !== 'backend') {
    for (const library of task.libraries) await addon.loadBackend(library);
    if (task.kind === 'speed') return tell({ kind: 'speed', speed: await addon.measureDevice(task.trial) });
    return tell({ kind: 'outcome', outcome: await tryPathHere(addon, task.trial) });
  }
  const names = await addon.loadBackend(task.library);
  await tell({ kind: 'listed', names });
  for (const name of names.slice(task.firstDevice)) {
    await tell({ kind: 'tried', name, failure: await addon.tryDevice(name).then(() => undefined, messageOf) });
  }
}

// An orderly exit would wait for the driver.
const exit = (): boolean => process.kill(process.pid, 'SIGKILL');
process.on('disconnect', exit);
void main()
  .catch((error: unknown) => tell({ kind: 'refused', failure: messageOf(error) }))
  .finally(exit);
