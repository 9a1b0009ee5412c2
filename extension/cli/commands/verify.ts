import type { Command } from 'commander';
import type { Engine } from '../../client/engine-client';
import { pathDescriptions } from '../../protocol/all-reduce';
import type { Results } from '../../protocol/engine-api';
import { configFrom, withEngineFlags, type EngineFlags } from '../engine-flags';
import { print, printJson } from '../output';
import { installedStarter } from '../starter';

export function addVerify(program: Command, engine: Engine): void {
  const command = program
    .command('verify')
    .description('compare the model on its devices with the unsharded model; exits with 1 if they differ')
    .option('--json', 'print the verdict as JSON');

  withEngineFlags(command).action(async (flags: EngineFlags & { json?: boolean }) => {
    const verdict = await engine.call('verify', { config: await configFrom(flags, installedStarter) });
    if (flags.json) printJson(verdict);
    else print(formatVerdict(verdict));
    if (!verdict.ok) process.exitCode = 1;
  });
}

export function formatVerdict({ ok, error, tolerance, firstDifference: first, allReduce }: Results['verify']): string {
  const format = (value: number | null): string => value?.toExponential(1) ?? 'not finite';
  const sums = allReduce && allReduce !== 'host' ? ` Sums went ${pathDescriptions[allReduce]}.` : '';
  const summary = `${ok ? 'Matches' : 'Differs from'} the unsharded model: error ${format(error)}, tolerance ${format(tolerance)}.${sums}\n`;
  if (!first) return summary;
  const what = first.op === 'NONE' ? `the weight ${first.node}` : `${first.node} (${first.op})`;
  return `${summary}First to differ: ${what} on ${first.device}, error ${format(first.error)}.\n`;
}
