import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import * as z from 'zod';
import { nativeOptions } from './build-all';
import { buildNative } from './native';
import { dist } from './paths';
import { memoryOf } from './process-memory';

/** Speeds are in tokens per second. What was not measured is 0. */
export interface Figures {
  prompt: number;
  generation: number;
  peakBytes: number;
}

export interface Contender {
  name: string;
  /** The contenders that its ratios are taken against. */
  baselines: Contender[];
  run(): Promise<Figures>;
}

type Task = Record<'model' | 'devices' | 'threads' | 'promptTokens' | 'generateTokens', string>;

const execute = promisify(execFile);
const libraries = join(dist, 'native');

/** The peers are llama.cpp's tensor mode or, as that takes no CPU shards, its unsplit run on as many threads. */
export async function contenders(folder: string, task: Task): Promise<Contender[]> {
  const llamaBench = join(await buildNative(nativeOptions(), ['llama-bench']), 'bin/llama-bench');
  const stock = (name: string, args: string[], env = {}, baselines: Contender[] = []): Contender => ({
    name,
    baselines,
    run: () => runLlamaBench(llamaBench, task, args, env),
  });
  const engine = (name: string, cudaFastPaths: string, baselines: Contender[]): Contender => ({
    name,
    baselines,
    run: () => runEngine(task, cudaFastPaths),
  });
  const isCuda = /^CUDA\d+(,CUDA\d+)+$/i.test(task.devices);
  const threads = ['-t', task.threads];
  const tensorMode = [...threads, '-sm', 'tensor', '-dev', task.devices.replaceAll(',', '/')];

  const peers = /cpu/i.test(task.devices)
    ? [stock('llama.cpp, unsplit', [...threads, '-dev', 'none'])]
    : [stock('llama.cpp, tensor mode', tensorMode)];
  if (isCuda) {
    peers.push(
      stock('the same without its CUDA all-reduce', tensorMode, { GGML_CUDA_ALLREDUCE: 'none' }),
      stock('llama.cpp, unsplit', [...threads, '-dev', task.devices.replace(/,.*/, '')]),
    );
  }

  const plan = join(folder, 'plan.txt');
  await writeFile(plan, await shardscope(task, 'plan'));
  const variables = {
    GGML_BACKEND_PATH: join(libraries, 'libggml-shard.so'),
    SHARDSCOPE_DEVICES: task.devices,
    SHARDSCOPE_THREADS: task.threads,
    SHARDSCOPE_PLAN: plan,
    SHARDSCOPE_CUDA_FAST_PATHS: 'on',
  };
  // The shards bring their own threads. Any more of llama-bench's would spin beside them.
  const plugin = stock('our plug-in', ['-t', '1', '-dev', 'Shard'], variables, peers);

  if (!isCuda) return [...peers, plugin, engine('Shardscope', 'off', [...peers, plugin])];
  return [
    ...peers,
    plugin,
    engine('Shardscope, by peer access', 'on', [...peers, plugin]),
    engine('Shardscope, through pinned memory', 'host', peers),
    engine('Shardscope, plain', 'off', peers),
  ];
}

async function runLlamaBench(program: string, task: Task, args: string[], env: NodeJS.ProcessEnv): Promise<Figures> {
  const test = ['-m', task.model, '-p', task.promptTokens, '-n', task.generateTokens, '-fa', '1', '-r', '1'];
  // ggml looks for its backends in the working folder.
  const running = execute(program, [...test, '-o', 'json', ...args], {
    cwd: libraries,
    env: { ...process.env, ...env },
  });
  let peakBytes = 0;
  const watcher = setInterval(() => {
    void memoryOf(running.child.pid).then((memory) => (peakBytes = Math.max(peakBytes, memory.peakBytes)));
  }, 250);
  const { stdout } = await running.finally(() => clearInterval(watcher));
  const rows = z.array(z.object({ n_gen: z.number(), avg_ts: z.number() })).parse(JSON.parse(stdout));
  return {
    prompt: rows.find((row) => row.n_gen === 0)?.avg_ts ?? 0,
    generation: rows.find((row) => row.n_gen > 0)?.avg_ts ?? 0,
    peakBytes,
  };
}

const engineResultSchema = z.object({
  promptTokensPerSecond: z.number(),
  generatedTokensPerSecond: z.number(),
  peakResidentBytes: z.number(),
  cudaPaths: z.string().optional(),
});

const expectedPaths: Record<string, string> = { on: 'peer access, replayed', host: 'pinned host memory, replayed' };

async function runEngine(task: Task, cudaFastPaths: string): Promise<Figures> {
  const test = ['--prompt-tokens', task.promptTokens, '--generate-tokens', task.generateTokens, '--repetitions', '1'];
  const text = await shardscope(task, 'bench', ...test, '--cuda-fast-paths', cudaFastPaths, '--json');
  const result = engineResultSchema.parse(JSON.parse(text));
  if (result.cudaPaths !== expectedPaths[cudaFastPaths]) {
    console.error(`A fast path failed its trial, so the run with "${cudaFastPaths}" is left out.`);
    return { prompt: 0, generation: 0, peakBytes: 0 };
  }
  const { promptTokensPerSecond: prompt, generatedTokensPerSecond: generation, peakResidentBytes: peakBytes } = result;
  return { prompt, generation, peakBytes };
}

async function shardscope(task: Task, ...args: string[]): Promise<string> {
  const engine = ['--model', task.model, '--devices', task.devices, '--threads', task.threads];
  return (await execute(process.execPath, [join(dist, 'cli.js'), ...args, ...engine, '--flash-attention', 'on']))
    .stdout;
}
