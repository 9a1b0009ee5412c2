import { createReadStream, createWriteStream } from 'node:fs';
import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import type { Engine } from '../client/engine-client';
import { InputError, messageOf } from '../protocol/errors';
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
    await refuseOverwriting([config.model, config.lora], flags.out);
    // The engine writes a file of its own: it has other standard streams, and a failure then leaves the old output.
    const folder = await mkdtemp(join(tmpdir(), 'shardscope-'));
    try {
      const out = join(folder, 'logits');
      const { rows, vocabulary } = await engine.call(
        'logits',
        { config, role: 'chat', tokens: flags.tokens, step: flags.step ?? 0, out },
        { onProgress: showEngineProgress },
      );
      await pipeline(createReadStream(out), createWriteStream(flags.out)).catch((error: unknown) => {
        throw new InputError(`${flags.out} cannot be written (${messageOf(error)}). Choose another path.`);
      });
      note(`Wrote ${rows} × ${vocabulary} logits to ${flags.out}`);
    } finally {
      await rm(folder, { recursive: true });
    }
  });
}

async function refuseOverwriting(inputs: (string | undefined)[], out: string): Promise<void> {
  const target = await stat(out).catch(() => undefined);
  for (const input of inputs.filter((path) => path !== undefined)) {
    const { dev, ino } = await stat(input);
    if (dev === target?.dev && ino === target.ino)
      throw new InputError(`--out would overwrite ${input}. Choose another path.`);
  }
}
