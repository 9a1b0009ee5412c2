import { createInterface } from 'node:readline/promises';
import { UsageError } from '../errors/usage-error';
import { fetchStarterModel, findStarterModel } from '../models/starter';
import { fetchReporter, note } from './progress';
import { useProxy } from './proxy';

/** The starter model, if it has been downloaded. */
export async function installedStarter(): Promise<string> {
  const starter = await findStarterModel();
  if (!starter) throw new UsageError('No model was given. Name a GGUF file with --model.');
  return starter.path;
}

/** The starter model, downloaded at first use. Where someone is there to ask, it asks first. */
export async function starterOnOffer(): Promise<string> {
  const installed = await findStarterModel();
  if (installed) return installed.path;
  if (
    process.stdin.isTTY &&
    !(await confirm('No model was given. Download a small starter model from huggingface.co?'))
  ) {
    return installedStarter();
  }

  await useProxy();
  const starter = await fetchStarterModel({ onProgress: fetchReporter() });
  for (const { repository, reason } of starter.passedOver) note(`Passed over ${repository}: ${reason}`);
  note(`The starter model is ${starter.repository}, in ${starter.path}`);
  return starter.path;
}

async function confirm(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [Y/n] `).catch(() => {
    process.stderr.write('\n');
    return 'no';
  });
  terminal.close();
  return /^(y(es)?)?$/i.test(answer.trim());
}
