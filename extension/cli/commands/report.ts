import type { Command } from 'commander';
import { writeBugReport } from '../../client/bug-report';
import type { Engine } from '../../client/engine-client';
import { print } from '../output';

export function addReport(program: Command, engine: Engine): void {
  program
    .command('report')
    .description('print what a bug report needs to know of this machine, as Markdown')
    .action(async () => print(await writeBugReport(engine)));
}
