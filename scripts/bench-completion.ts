// `npm run bench:completion` replays seeded typing through our completer and through llama-server, and compares them.

import { availableParallelism } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { randomLcg } from 'd3';
import { buildAll, nativeOptions } from './lib/build-all';
import { text, wholeNumbersOf } from './lib/flags';
import { modelFile } from './lib/hub-model';
import { llamaSource } from './lib/llama';
import { buildNative } from './lib/native';
import { workingFolder } from './lib/paths';
import { findProgram, main } from './lib/shell';
import type { Assistant } from './lib/typing/assistant';
import { llamaServer } from './lib/typing/llama-server';
import { guessLines, replay } from './lib/typing/replay';
import { reportMatches, reportWaits } from './lib/typing/report';
import { shardscope } from './lib/typing/shardscope';
import { burstsFor, chooseSites, type Site } from './lib/typing/sites';

const typedLines = 2;
const hiddenLines = 8;

main(async () => {
  const { values } = parseArgs({
    options: {
      model: text('ibm-granite/granite-4.0-350m'),
      devices: text('cpu'),
      threads: text(String(availableParallelism())),
      server: text(''),
      repository: text(''),
      'typing-sites': text('8'),
      'hidden-sites': text('21'),
      seed: text('1'),
    },
  });
  const number = wholeNumbersOf(values);
  const repository = values.repository ? resolve(workingFolder, values.repository) : await llamaSource();
  const [forTyping, forHiding] = [randomLcg(number('seed')), randomLcg(number('seed') + 0x1000)];
  const typing = await chooseSites(repository, number('typing-sites'), typedLines, forTyping);
  const hidden = await chooseSites(repository, number('hidden-sites'), hiddenLines, forHiding);
  const machine = {
    model: await modelFile(values.model),
    devices: values.devices.split(','),
    threads: number('threads'),
  };
  await buildAll();
  const server = values.server
    ? (findProgram(values.server) ?? resolve(workingFolder, values.server))
    : join(await buildNative(nativeOptions(), ['llama-server']), 'bin/llama-server');

  const assistants: Assistant[] = [];
  try {
    assistants.push(await llamaServer(server, machine));
    assistants.push(await shardscope(machine));
    if (hidden.length > 0) process.stdout.write(reportMatches(await inTurns(assistants, hidden, guessLines)));
    if (typing.length === 0) return;
    assistants.push(await shardscope(machine, { isChatting: true }));
    const bursts = new Map(typing.map((site) => [site, burstsFor(site, forTyping)]));
    const waits = await inTurns(assistants, typing, (assistant, site) =>
      replay(assistant, site, bursts.get(site) ?? []),
    );
    process.stdout.write(reportWaits(waits));
  } finally {
    for (const assistant of assistants) assistant.close();
  }
});

/** Site by site, forwards and then backwards, so that a machine that speeds up or slows down favours none of them. */
async function inTurns<Result>(
  assistants: Assistant[],
  sites: Site[],
  run: (assistant: Assistant, site: Site) => Promise<Result[]>,
): Promise<[name: string, results: Result[]][]> {
  const results = new Map(assistants.map((assistant): [Assistant, Result[]] => [assistant, []]));
  for (const [index, site] of sites.entries()) {
    console.error(`Site ${index + 1} of ${sites.length}`);
    for (const assistant of index % 2 === 0 ? assistants : assistants.toReversed()) {
      results.get(assistant)?.push(...(await run(assistant, site)));
    }
  }
  return [...results].map(([{ name }, all]) => [name, all]);
}
