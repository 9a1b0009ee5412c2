import { inWords } from '../ui/wording';
import * as vscode from 'vscode';
import type { Engine } from '../../client/engine-client';
import type { EngineMonitor } from '../../client/engine-monitor';
import { InputError } from '../../errors/errors';
import { UsageError } from '../../errors/usage-error';
import { checkFiles } from '../../models/check-files';
import { describeArrangement, type Measured, type Results } from '../../protocol/engine-api';
import { type EngineConfig, leavesModeOpen } from '../../protocol/options/engine-config';
import { readModelChoice, resetSettings } from '../settings/settings';
import { withoutLinks } from '../ui/notification-text';
import { withProgress } from '../ui/progress';

/** Measures the modes for the chat model, and offers to clear any setting that would overrule the winner. */
export async function findFastestMode(engine: Engine, monitor: EngineMonitor): Promise<void> {
  const choice = readModelChoice('chat');
  if (choice.kind === 'invalid') throw new InputError(choice.error);
  if (choice.kind === 'none') throw new UsageError('There is no model to measure. Run "Shardscope: Select Model".');

  const config = await checkFiles({ ...choice.config, devices: undefined });
  monitor.noteUnloaded();
  const outcome = await measure(engine, config);
  if (!outcome) return;
  const summary = `The fastest is ${describeArrangement(outcome.winner)}. ${outcome.results.map(describe).join(' ')}`;
  if (leavesModeOpen(choice.config)) {
    void vscode.window.showInformationMessage(`${summary} This model now uses it.`);
  } else if (await vscode.window.showInformationMessage(`${summary} Your settings overrule it.`, 'Clear Them')) {
    await resetSettings(['devices', 'mode', 'split', 'memory']);
  }
}

/** Undefined if the user cancels. */
function measure(engine: Engine, config: EngineConfig): Thenable<Results['tune'] | undefined> {
  const request = { config, repetitions: 2 };
  return withProgress('Measuring', (signal, show) =>
    engine.call('tune', request, {
      signal,
      onProgress(progress) {
        if (progress.kind === 'measuring')
          show(describeArrangement(progress.arrangement), progress.done / progress.total);
      },
    }),
  );
}

function describe({ mode, speed, refusal }: Measured): string {
  return speed
    ? `In ${mode} mode it reads ${speed.promptTokensPerSecond.toFixed(0)} and writes ${speed.generatedTokensPerSecond.toFixed(0)} tokens/s.`
    : `In ${mode} mode it cannot run: ${withoutLinks(refusal ? inWords(refusal) : '')}`;
}
