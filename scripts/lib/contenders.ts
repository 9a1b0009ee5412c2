import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { z } from 'zod';
import { nativeOptions } from './build-all';
import { buildNative } from './native';
import { dist } from './paths';

/** Tokens per second. */
export interface Speeds {
  prompt: number;
  generation: number;
}

interface Contender {
  name: string;
  run(): Promise<Speeds>;
}

type Task = Record<'model' | 'devices' | 'threads' | 'promptTokens' | 'generateTokens', string>;

const execute = promisify(execFile);
const libraries = join(dist, 'native');

/** The peer first: llama.cpp's tensor mode or, as that takes no CPU shards, its unsplit run on as many threads. */
export async function contenders(folder: string, task: Task): Promise<Contender[]> {
  const llamaBench = join(await buildNative(nativeOptions(), ['llama-bench']), 'bin/llama-bench');
  const stock = async (args: string[], env: NodeJS.ProcessEnv = {}): Promise<Speeds> => {
    const test = ['-m', task.model, '-p', task.promptTokens, '-n', task.generateTokens];
    // ggml looks for its backends in the working folder.
    const options = { cwd: libraries, env: { ...process.env, ...env } };
    const { stdout } = await execute(llamaBench, [...test, '-fa', '1', '-r', '1', '-o', 'json', ...args], options);
    const rows = z.array(z.object({ n_gen: z.number(), avg_ts: z.number() })).parse(JSON.parse(stdout));
    return {
      prompt: rows.find((row) => row.n_gen === 0)?.avg_ts ?? 0,
      generation: rows.find((row) => row.n_gen > 0)?.avg_ts ?? 0,
    };
  };
  const ours = async (...args: string[]): Promise<string> => {
    const engine = ['--model', task.model, '--devices', task.devices, '--threads', task.threads];
    return (await execute(process.execPath, [join(dist, 'cli.js'), ...args, ...engine, '--flash-attention', 'on']))
      .stdout;
  };

  const plan = join(folder, 'plan.txt');
  await writeFile(plan, await ours('plan'));
  const plugin = {
    GGML_BACKEND_PATH: join(libraries, 'libggml-shard.so'),
    SHARDSCOPE_DEVICES: task.devices,
    SHARDSCOPE_THREADS: task.threads,
    SHARDSCOPE_PLAN: plan,
  };

  return [
    /cpu/i.test(task.devices)
      ? { name: 'llama.cpp, unsplit on the CPU', run: () => stock(['-t', task.threads, '-dev', 'none']) }
      : {
          name: 'llama.cpp, tensor mode',
          run: () => stock(['-t', task.threads, '-sm', 'tensor', '-dev', task.devices.replaceAll(',', '/')]),
        },
    {
      name: 'Shardscope',
      async run() {
        const test = ['--prompt-tokens', task.promptTokens, '--generate-tokens', task.generateTokens];
        const speeds = z
          .object({ promptTokensPerSecond: z.number(), generatedTokensPerSecond: z.number() })
          .parse(JSON.parse(await ours('bench', ...test, '--repetitions', '1', '--json')));
        return { prompt: speeds.promptTokensPerSecond, generation: speeds.generatedTokensPerSecond };
      },
    },
    // The shards bring their own threads. Any more of llama-bench's would spin beside them.
    { name: 'its plug-in under llama-bench', run: () => stock(['-t', '1', '-dev', 'Shard'], plugin) },
  ];
}
