import type { Command } from 'commander';
import type { Engine } from '../client/engine-client';
import { formatBytes } from '../protocol/bytes';
import { formatTable, print, printJson } from './output';

export function addDevices(program: Command, engine: Engine): void {
  program
    .command('devices')
    .description('list the devices that --devices can name')
    .option('--json', 'print them as JSON')
    .action(async ({ json }: { json?: boolean }) => {
      const devices = await engine.call('devices', {});
      const rows = devices.map(({ name, kind, freeBytes, totalBytes, description }) => [
        name,
        kind,
        formatBytes(freeBytes),
        formatBytes(totalBytes),
        description,
      ]);
      if (json) printJson(devices);
      else print(formatTable([['name', 'kind', 'free', 'total', 'description'], ...rows]));
    });
}
