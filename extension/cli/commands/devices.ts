import type { Command } from 'commander';
import { formatBytes } from '../../base/bytes';
import type { Engine } from '../../client/engine-client';
import { UsageError } from '../../errors/usage-error';
import { isRemoteDevice } from '../../platform/workers/address';
import { formatTable, print, printJson } from '../output';
import { note } from '../progress';

export function addDevices(program: Command, engine: Engine): void {
  program
    .command('devices')
    .description('list the devices that --devices can name, and say why a backend is not used')
    .argument('[workers...]', 'also those of these workers, each as rpc:HOST:PORT')
    .option('--json', 'print them as JSON')
    .action(async (workers: string[], { json }: { json?: boolean }) => {
      const listed = workers.flatMap((list) => list.split(',')).filter(Boolean);
      const stranger = listed.find((name) => !isRemoteDevice(name));
      if (stranger) throw new UsageError(`"${stranger}" is not a worker. Name one as rpc:HOST:PORT, or none.`);
      const devices = await engine.call('devices', { listed });
      const rows = devices.map(({ name, kind, freeBytes, totalBytes, description, aliases }) => [
        name,
        kind,
        formatBytes(freeBytes),
        formatBytes(totalBytes),
        aliases ? `${description} (also ${aliases.join(', ')})` : description,
      ]);
      if (json) {
        printJson(devices);
        return;
      }
      print(formatTable([['name', 'kind', 'free', 'total', 'description'], ...rows]));
      for (const { name, reason, fetch } of (await engine.call('backends', {})).passedOver) {
        note(`${name} is passed over. ${reason}${fetch ? ' `shardscope install-cuda` fetches them.' : ''}`);
      }
    });
}
