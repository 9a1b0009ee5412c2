// `npm run bench:placement -- --models FOLDER` places each GGUF file there on a grid of imagined cards, beside llama.cpp's fit.
// `--published FOLDER` shows estimates beside what others have measured on real cards.
// `--speed FILE,FILE` shows estimates beside measurements on this machine's CPU shards and workers.

import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { EngineClient } from '../../../extension/client/engine-client';
import { privateEngine } from '../../../extension/client/engine-location';
import { buildAll } from '../../../scripts/lib/build-all';
import { text } from '../../../scripts/lib/flags';
import { dist, workingFolder } from '../../../scripts/lib/paths';
import { main } from '../../../scripts/lib/shell';
import { compareWithStock } from './grid';
import { compareWithPublished } from './published';
import { compareWithMeasured } from './speed';

main(async () => {
  const { values } = parseArgs({ options: { models: text(''), published: text(''), speed: text('') } });
  if (!values.models && !values.published && !values.speed) {
    throw new Error('Give --models FOLDER, --published FOLDER or --speed FILE,FILE.');
  }
  const pathOf = (path: string): string => resolve(workingFolder, path);
  await buildAll();
  const engine = new EngineClient(privateEngine(dist));
  try {
    if (values.models) process.stdout.write(await compareWithStock(engine, pathOf(values.models)));
    if (values.published) process.stdout.write(await compareWithPublished(engine, pathOf(values.published)));
    if (values.speed) process.stdout.write(await compareWithMeasured(engine, values.speed.split(',').map(pathOf)));
  } finally {
    engine.dispose();
  }
});
