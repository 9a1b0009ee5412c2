import { constants } from 'node:os';
import type { Command } from 'commander';
import { checkCards } from '../../check/check';
import { formatReport } from '../../check/report';
import type { EngineClient } from '../../client/engine-client';
import { configFrom, optionsFrom, type EngineFlags } from '../engine-flags';
import { print, printJson } from '../output';
import { endingSignals } from '../output-file';
import { showProgress } from '../progress';
import { installedStarter } from '../starter';

export function addCheck(program: Command, engine: EngineClient): void {
  program
    .command('check')
    .description(
      "test this machine's cards against one of them, and print a report to share; exits with 1 on a failure",
    )
    .option('--model <path>', 'a GGUF file (default: a random model that it makes)')
    .option('--devices <list>', 'such as CUDA0,CUDA1 (default: every graphics card, or else two CPU shards)')
    .option('--threads <n>', 'CPU threads in all (default: one per core)')
    .option('--json', 'print the report as JSON')
    .action(async (flags: EngineFlags & { json?: boolean }) => {
      const { model, devices, threads } = flags.model ? await configFrom(flags, installedStarter) : optionsFrom(flags);
      // The check has a large file to remove before the process ends.
      const stop = new AbortController();
      for (const name of endingSignals) {
        process.once(name, () => {
          process.exitCode = 128 + constants.signals[name];
          stop.abort();
        });
      }
      const options = { model, devices, threads, signal: stop.signal, onProgress: showProgress };
      const report = await checkCards(engine, options).catch((error: unknown) => {
        if (!stop.signal.aborted) throw error;
      });
      if (!report) return;
      if (flags.json) printJson(report);
      else print(formatReport(report));
      if (!report.ok) process.exitCode = 1;
    });
}
