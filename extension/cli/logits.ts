import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { Engine } from '../client/engine-client';
import { configFrom, withEngineFlags, type EngineFlags } from './engine-flags';
import { integerFrom } from './numbers';
import { note, showEngineProgress } from './progress';
import { installedStarter } from './starter';

interface Flags extends EngineFlags {
  tokens: number[];
  step?: number;
  out: string;
}

export function addLogits(program: Command, engine: Engine): void {
  const command = program
    .command('logits')
    .description('write a little-endian float32 row of logits for each token')
    .requiredOption('--tokens <ids>', 'such as 1,2,3', (text) => text.split(',').map(integerFrom(0)))
    .option('--step <n>', 'decode the last n tokens one at a time', integerFrom(0))
    .requiredOption('--out <file>', 'where the rows go');

  withEngineFlags(command).action(async (flags: Flags) => {
    const config = await configFrom(flags, installedStarter);
    const { rows, vocabulary } = await engine.call(
      'logits',
      { config, role: 'chat', tokens: flags.tokens, step: flags.step ?? 0, out: resolve(flags.out) },
      { onProgress: showEngineProgress },
    );
    note(`Wrote ${rows} × ${vocabulary} logits to ${flags.out}`);
  });
}
