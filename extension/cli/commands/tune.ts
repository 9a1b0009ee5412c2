import type { Command } from 'commander';
import type { Engine } from '../../client/engine-client';
import { UsageError } from '../../errors/usage-error';
import { isRemoteDevice } from '../../platform/workers/address';
import { describeArrangement, type Measured } from '../../protocol/engine-api';
import { configFrom, type EngineFlags, withEngineFlags } from '../engine-flags';
import { integerFrom } from '../numbers';
import { formatTable, print, printJson } from '../output';
import { note, showEngineProgress } from '../progress';
import { installedStarter } from '../starter';
import { inWords } from '../wording';

interface Flags extends EngineFlags {
  promptTokens?: number;
  generateTokens?: number;
  depth?: number;
  repetitions: number;
  json?: boolean;
}

export function addTune(program: Command, engine: Engine): void {
  const command = program
    .command('tune')
    .description('measure the best few placements, and remember the fastest for --mode auto')
    .option('--prompt-tokens <n>', 'length of the prompt; by default 2000 on cards, else 512', integerFrom(1))
    .option('--generate-tokens <n>', 'length of the answer; by default 500 on cards, else 128', integerFrom(1))
    .option('--depth <n>', 'tokens that are in the cache; by default 16000 on cards, else 0', integerFrom(0))
    .option('--repetitions <n>', 'runs to take the mean of', integerFrom(1), 2)
    .option('--json', 'print the results as JSON');

  withEngineFlags(command).action(async (flags: Flags) => {
    const { promptTokens, generateTokens, depth, repetitions } = flags;
    // The editor uses the winner too, so it must fit as it would there.
    const config = { ...(await configFrom(flags, installedStarter)), reserveFor: undefined };
    if ((config.mode ?? 'auto') !== 'auto' || config.split || config.memory) {
      throw new UsageError(
        'tune chooses the mode and the shares. Leave out --mode, --split and --memory, or use bench.',
      );
    }
    const request = { config, promptTokens, generateTokens, depth, repetitions };
    const outcome = await engine.call('tune', request, { onProgress: showEngineProgress });
    if (flags.json) {
      printJson({
        ...outcome,
        results: outcome.results.map((one) => ({ ...one, refusal: one.refusal && inWords(one.refusal) })),
      });
      return;
    }
    print(formatTable([['tokens/s', 'prompt', 'generation', 'seconds for both'], ...outcome.results.map(row)]));
    for (const { refusal, ...arrangement } of outcome.results) {
      if (refusal) note(`${describeArrangement(arrangement)}: ${inWords(refusal)}`);
    }
    const winner = describeArrangement(outcome.winner);
    // No worker is ever reached unless it is listed.
    if (config.devices?.some(isRemoteDevice)) note(`The fastest is ${winner}. Give that as --mode and --devices.`);
    else note(`Without --devices and --mode, this model now runs in ${winner}.`);
  });
}

function row({ speed, ...arrangement }: Measured): string[] {
  const figures = speed && [speed.promptTokensPerSecond, speed.generatedTokensPerSecond, speed.seconds];
  return [describeArrangement(arrangement), ...(figures?.map((figure) => figure.toFixed(1)) ?? ['-', '-', '-'])];
}
