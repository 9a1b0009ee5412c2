import type { Command } from 'commander';
import type { Engine } from '../../client/engine-client';
import { UsageError } from '../../errors/usage-error';
import { configFrom, type EngineFlags, withEngineFlags } from '../engine-flags';
import { integerFrom } from '../numbers';
import { print, printJson } from '../output';
import { formatSnapshot } from '../snapshot-table';
import { installedStarter } from '../starter';

interface Flags extends EngineFlags {
  batch: number;
  json?: boolean;
  imagine?: boolean;
  keepGoing?: boolean;
}

export function addGraph(program: Command, engine: Engine): void {
  const command = program
    .command('graph')
    .description("show how each node of one step is split, from the model's header alone")
    .option('--batch <n>', 'tokens in the step', integerFrom(1), 1)
    .option('--imagine', "plan for a graphics card per size in --memory, instead of this machine's devices")
    .option('--keep-going', 'print the graph even if it would not run, with the offending node marked')
    .option('--json', 'print the snapshot');

  withEngineFlags(command).action(async (flags: Flags) => {
    const config = await configFrom(flags, installedStarter);
    const { batch, imagine: imagined, keepGoing } = flags;
    const snapshot = await engine.call('dryRun', { config, batch, imagined, keepGoing });
    if (flags.json) printJson(snapshot);
    else print(formatSnapshot(snapshot));
    if (snapshot.failure) throw new UsageError(snapshot.failure.message);
  });
}
