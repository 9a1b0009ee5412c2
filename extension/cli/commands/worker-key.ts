import { Option, type Command } from 'commander';
import { createInterface } from 'node:readline';
import { addWorkerKey, ownWorkerKey } from '../../platform/workers/keys';
import { print } from '../output';
import { note } from '../progress';

export function addWorkerKeyCommand(program: Command): void {
  program
    .command('worker-key')
    .description('print the key of the workers that you start on this machine; whoever has it can run code as you')
    .option('--add', "instead, keep another worker's key, which is read from standard input")
    .addOption(new Option('--renew', 'replace it first, for workers that start from now on').conflicts('add'))
    .action(async (flags: { add?: boolean; renew?: boolean }) => {
      if (flags.renew)
        note('Running workers keep the old key until you start them again. Each client needs the new one.');
      if (flags.add) await addFromInput();
      else print(`${await ownWorkerKey({ isRenewed: flags.renew })}\n`);
    });
}

async function addFromInput(): Promise<void> {
  if (process.stdin.isTTY) note('Paste the key, and press Enter.');
  await addWorkerKey(await readLine());
  note('The key has been added.');
}

/** A key is no argument, since other users can see those. */
async function readLine(): Promise<string> {
  const lines = createInterface(process.stdin);
  for await (const line of lines) {
    lines.close();
    return line;
  }
  return '';
}
