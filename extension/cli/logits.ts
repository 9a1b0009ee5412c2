import { createReadStream, createWriteStream } from 'node:fs';
import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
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
    .requiredOption('--tokens <ids>', 'such as 1,2,3', (list) => list.split(',').map(integerFrom(0)))
    .option('--step <n>', 'decode the last n tokens one at a time', integerFrom(0))
    .requiredOption('--out <file>', 'where the rows go');

  withEngineFlags(command).action(async (flags: Flags) => {
    const config = await configFrom(flags, installedStarter);
    await refuseOverwritingModel(flags.out);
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

/** By what it holds and not by its name, which covers links, adapters and the other parts of a model. */
async function refuseOverwritingModel(out: string): Promise<void> {
  if (!(await stat(out).catch(() => undefined))?.isFile()) return;
  const start = await text(createReadStream(out, { end: 3 })).catch(() => '');
  if (start === 'GGUF') throw new InputError(`--out would overwrite ${out}, which is a model. Choose another path.`);
}
