// A process that a bad driver may crash or hang: `node trial.js [LIBRARY FIRST_DEVICE]`. It tries each of a backend's
// devices in turn, or without a library asks NVIDIA's driver what it can run.

import { messageOf } from '../../protocol/errors';
import { loadAddon } from '../addon';
import type { TrialNews } from './trial';

const [library, firstDevice] = process.argv.slice(2);

/** Resolves once it is on its way, so that a crash cannot lose it. */
const tell = (news: TrialNews): Promise<unknown> => new Promise((sent) => process.send?.(news, sent));

async function main(): Promise<unknown> {
  const addon = loadAddon(__dirname);
  if (!library) return tell({ kind: 'driver', driver: await addon.nvidiaDriver() });
  const names = await addon.loadBackend(library);
  await tell({ kind: 'listed', names });
  for (const name of names.slice(Number(firstDevice))) {
    await tell({ kind: 'tried', name, failure: await addon.tryDevice(name).then(() => undefined, messageOf) });
  }
}

// An orderly exit would wait for the driver.
const exit = (): boolean => process.kill(process.pid, 'SIGKILL');
process.on('disconnect', exit);
void main()
  .catch((error: unknown) => tell({ kind: 'refused', failure: messageOf(error) }))
  .finally(exit);
