import type { Command } from 'commander';
import type { EngineClient } from '../../client/engine-client';
import { EngineStoppedError } from '../../errors/errors';
import type { Progress } from '../../protocol/engine-api';
import { type EngineFlags, optionsFrom } from '../engine-flags';
import { integerFrom } from '../numbers';
import { print } from '../output';
import { note } from '../progress';
import { explainError } from '../wording';

interface Flags extends EngineFlags {
  host: string;
  port: number;
}

export function addWorker(program: Command, engine: EngineClient): void {
  program
    .command('worker')
    .description("serve this machine's devices to another, which lists them as rpc:HOST:PORT")
    .option('--host <address>', 'where to listen', '127.0.0.1')
    .option('--port <n>', '0 for any free one', integerFrom(0, 65535), 50052)
    .option('--devices <list>', 'such as CUDA0,CUDA1 (default: every graphics card, or else the CPU)')
    .option('--threads <n>', 'for the CPU (default: one per core)')
    .action((flags: Flags) => serve(engine, flags));
}

/** A client can crash ggml's server, so it is started again on the same port. */
async function serve(engine: EngineClient, flags: Flags): Promise<never> {
  const { devices, threads } = optionsFrom(flags);
  let { port } = flags;
  const onProgress = (progress: Progress): void => {
    if (progress.kind !== 'serving') return;
    port = progress.port;
    // Having come up, it is not to blame for the next crash.
    engine.forgetStops();
    note(`Serving ${progress.devices.join(', ')} to one engine at a time. Ctrl+C stops it.`);
    note('On another machine, or as another user, a client needs the key that `shardscope worker-key` prints here.');
    if (!progress.host.startsWith('127.')) {
      note('The traffic is not encrypted. Where others can read or change it, use an SSH tunnel instead.');
    }
    print(`rpc:${progress.host}:${port}\n`);
  };
  for (;;) {
    await engine.call('serve', { host: flags.host, port, devices, threads }, { onProgress }).catch((error: unknown) => {
      if (!(error instanceof EngineStoppedError)) throw error;
      note(explainError(error));
    });
  }
}
