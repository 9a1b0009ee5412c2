#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { version } from '../../package.json';
import { EngineClient } from '../client/engine-client';
import { privateEngine } from '../client/engine-location';
import { codeOf, InputError, messageOf } from '../protocol/errors';
import { addBench } from './bench';
import { addChat } from './chat';
import { addCheck } from './check';
import { addComplete } from './complete';
import { addDevices } from './devices';
import { addGraph } from './graph';
import { addInstallCuda } from './install-cuda';
import { addLogits } from './logits';
import { addModels } from './models';
import { addPlan } from './plan';
import { clearProgress, note } from './progress';
import { addPull } from './pull';
import { addReport } from './report';
import { addTune } from './tune';
import { addVerify } from './verify';
import { addWorker } from './worker';
import { addWorkerKeyCommand } from './worker-key';

const exitStatus = { done: 0, failure: 1, badInput: 2 };

async function main(): Promise<void> {
  const engine = new EngineClient(privateEngine(__dirname));
  const program = new Command('shardscope')
    .description('Run a GGUF model split across devices, and see how it is split.')
    .version(version)
    .exitOverride()
    .configureOutput({ outputError: (message, write) => write(usageMessage(message)) });
  const forModels = [addChat, addComplete, addGraph, addPlan, addLogits, addVerify, addBench, addTune];
  const forSetUp = [
    addDevices,
    addCheck,
    addModels,
    addPull,
    addInstallCuda,
    addWorker,
    addWorkerKeyCommand,
    addReport,
  ];
  for (const add of [...forModels, ...forSetUp]) add(program, engine);
  try {
    await program.parseAsync();
  } finally {
    clearProgress();
    engine.dispose();
  }
}

function usageMessage(message: string): string {
  const cause = message
    .trim()
    .replace(/^error: /, '')
    .replace(/\.?\n/g, ' ')
    .replace(/\.$/, '');
  const isText = /^unknown option '(?!--?[a-z][\w-]*['=])/i.test(cause);
  const remedy = isText ? 'Give text that starts with a dash last, after "--"' : 'See --help';
  return `shardscope: ${cause}. ${remedy}.\n`;
}

function statusFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? exitStatus.done : exitStatus.badInput;
  note(`shardscope: ${messageOf(error)}`);
  return error instanceof InputError ? exitStatus.badInput : exitStatus.failure;
}

process.stdout.on('error', (error) => {
  // A reader that has seen enough, such as `head`, is no failure, and undoes none.
  if (codeOf(error) === 'EPIPE') process.exit();
  note(`shardscope: The output is incomplete (${messageOf(error)}). Make room on its disk, or send it elsewhere.`);
  process.exit(exitStatus.failure);
});
main().catch((error: unknown) => (process.exitCode = statusFor(error)));
