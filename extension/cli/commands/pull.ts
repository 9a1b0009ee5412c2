import type { Command } from 'commander';
import { formatBytes } from '../../base/bytes';
import type { Engine } from '../../client/engine-client';
import { nameOfModel } from '../../models/identity/model-name';
import { pull } from '../../models/pull';
import { recommendFor } from '../../models/recommended';
import { formatTable, print, printJson } from '../output';
import { fetchReporter, note } from '../progress';
import { useProxy } from '../proxy';

export function addPull(program: Command, engine: Engine): void {
  program
    .command('pull')
    .description('download a model from Hugging Face and print its path, or list those that suit this machine')
    .argument('[model]', 'owner/repo, or owner/repo:Q4_K_M')
    .option('--json', 'print as JSON')
    .action(async (reference: string | undefined, { json }: { json?: boolean }) => {
      if (reference === undefined) return recommend(engine, json);
      await useProxy();
      const model = await pull(reference, { onProgress: fetchReporter() });
      const use =
        model.drafts === 'only' ? 'It is a drafter, and no model: give it as --draft.' : 'Give it as --model.';
      note(`${nameOfModel(model.path)} is downloaded (${formatBytes(model.bytes)}). ${use}`);
      if (json) printJson(model);
      else print(`${model.path}\n`);
    });
}

async function recommend(engine: Engine, json = false): Promise<void> {
  const models = recommendFor(await engine.call('devices', {}));
  const rows = models.map(({ reference, bytes, use, runs }) => [reference, formatBytes(bytes), use, runs]);
  if (json) printJson(models);
  else print(formatTable([['recommended', 'size', 'for', 'runs'], ...rows]));
}
