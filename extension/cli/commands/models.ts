import { resolve } from 'node:path';
import type { Command } from 'commander';
import { formatBytes } from '../../base/bytes';
import type { Engine } from '../../client/engine-client';
import { isOptionsFault } from '../../errors/catalogue';
import { InputError } from '../../errors/errors';
import { fitOf } from '../../models/fit';
import { abilitiesOf, findLocalModels } from '../../models/local-models';
import { checkAdapterFile } from '../../models/model-file';
import { type EngineFlags, optionsFrom, withEngineFlags } from '../engine-flags';
import { formatTable, print, printJson } from '../output';
import { note, showProgress } from '../progress';
import { inWords } from '../wording';

export function addModels(program: Command, engine: Engine): void {
  const command = program
    .command('models')
    .description('list the models on this machine, and whether each fits with these options')
    .argument('[folders...]', 'further folders to search')
    .option('--json', 'print them as JSON');

  withEngineFlags(command).action(async (folders: string[], flags: EngineFlags & { json?: boolean }) => {
    const options = optionsFrom(flags);
    if (options.lora) await checkAdapterFile(options.lora);
    const found = await findLocalModels(folders.map((folder) => resolve(folder)));
    const { models } = found;
    const problems = found.problems.map(({ error, ...problem }) => ({ ...problem, message: inWords(error) }));
    const judged = [];
    for (const model of models) {
      showProgress(`Planning ${judged.length + 1} of ${models.length}`);
      const fit = model.drafts === 'only' ? undefined : await fitOf(engine, { ...options, model: model.path });
      if (fit && isOptionsFault(fit.detail)) throw new InputError(fit.detail);
      judged.push({ ...model, fit: fit && { ...fit, detail: inWords(fit.detail) } });
    }
    const rows = judged.map((model) => [
      model.name,
      formatBytes(model.bytes),
      model.quantisation,
      abilitiesOf(model).join(', '),
      model.fit?.verdict ?? '',
      model.path,
    ]);
    if (flags.json) printJson({ models: judged, problems });
    else if (rows.length > 0) print(formatTable([['name', 'size', 'type', 'can', 'here', 'path'], ...rows]));
    else note('No model was found. Name a folder, or see what "shardscope pull" recommends.');
    if (flags.json) return;
    for (const { name, fit } of judged) if (fit && fit.verdict !== 'fits') note(`${name}: ${fit.detail}`);
    for (const { message } of problems) note(message);
  });
}
