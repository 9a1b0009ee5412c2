import type { Command } from 'commander';
import type { Engine } from '../../client/engine-client';
import { configFrom, withEngineFlags, type EngineFlags } from '../engine-flags';
import { print } from '../output';
import { installedStarter } from '../starter';

export function addPlan(program: Command, engine: Engine): void {
  const command = program
    .command('plan')
    .description('print the layout of each weight and cache, for the ggml plug-in');
  withEngineFlags(command).action(async (flags: EngineFlags) => {
    print(await engine.call('planText', { config: await configFrom(flags, installedStarter) }));
  });
}
