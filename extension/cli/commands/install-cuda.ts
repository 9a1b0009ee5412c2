import type { Command } from 'commander';
import type { EngineClient } from '../../client/engine-client';
import { chooseCudaBuild, describeCudaBuild, installCuda, whyCudaIsUnused } from '../../models/cuda/install-cuda';
import { nameOfBuild } from '../../platform/cuda-builds';
import { integerFrom } from '../numbers';
import { print } from '../output';
import { fetchReporter, note } from '../progress';
import { useProxy } from '../proxy';

export function addInstallCuda(program: Command, engine: EngineClient): void {
  program
    .command('install-cuda')
    .description("download the CUDA backend and NVIDIA's libraries, and print their folder")
    .argument('[version]', '13 or 12 (default: the one that suits the driver and the cards)', integerFrom(1))
    .action(async (version: number | undefined) => {
      const build = await chooseCudaBuild(engine, version);
      note(await describeCudaBuild(build));
      await useProxy();
      print(`${await installCuda(build, { onProgress: fetchReporter() })}\n`);
      await engine.restart();
      const problem = await whyCudaIsUnused(engine, build);
      if (problem) throw new Error(problem);
      note(`${nameOfBuild(build)} has passed its trial.`);
    });
}
