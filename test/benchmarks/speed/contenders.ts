import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { generalPaths, type Path } from '../../../extension/protocol/all-reduce';
import type { EngineConfig } from '../../../extension/protocol/options/engine-config';
import { capture } from '../../../scripts/lib/capture';
import { dist } from '../../../scripts/lib/paths';
import { memoryOf } from '../../../scripts/lib/process-memory';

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
  run(changes?: Partial<Task>): Promise<Figures>;
}

export interface Task extends Record<'threads' | 'promptTokens' | 'generateTokens', number> {
  model: string;
  /** As for `--devices`. */
  devices: string;
  /** The path of stock llama-bench. */
  llamaBench: string;
  /** For each run. */
  signalOf?: () => AbortSignal;
}

/** What makes the engine take a path. */
export const optionsOfPath = {
  host: { allReduce: 'host' },
  copies: { allReduce: 'copies' },
  backend: { allReduce: 'backend' },
  'cuda-pinned-replay': { cudaFastPaths: 'host' },
  'cuda-peer-replay': { cudaFastPaths: 'on' },
} satisfies Partial<Record<Path, Partial<EngineConfig>>>;

export type ForcedPath = keyof typeof optionsOfPath;

export function flagsOfPath(path: ForcedPath): string[] {
  const options = optionsOfPath[path];
  const flags =
    'allReduce' in options ? ['--all-reduce', options.allReduce] : ['--cuda-fast-paths', options.cudaFastPaths];
  return ['--mode', 'tensor', ...flags];
}

/** The paths that such devices should have. */
export function pathsOf(devices: string): ForcedPath[] {
  if (/cpu/i.test(devices)) return ['host', 'copies'];
  return /^CUDA/i.test(devices) ? [...generalPaths, 'cuda-pinned-replay', 'cuda-peer-replay'] : [...generalPaths];
}

const libraries = join(dist, 'native');

/** The peers are llama.cpp's tensor mode or, as that takes no CPU shards, its unsplit run on as many threads. */
export async function contenders(task: Task, folder: string): Promise<Contender[]> {
  const threads = ['-t', String(task.threads)];
  if (/cpu/i.test(task.devices)) {
    const peer = stock('llama.cpp, unsplit', task, [...threads, '-dev', 'none']);
    const plugin = { ...(await pluginOf(task, folder)), baselines: [peer] };
    return [peer, plugin, engine('Shardscope', task, [peer, plugin])];
  }

  const tensorMode = [...threads, '-sm', 'tensor', '-dev', task.devices.replaceAll(',', '/')];
  const peers = [stock('llama.cpp, tensor mode', task, tensorMode)];
  if (/^CUDA/i.test(task.devices))
    peers.push(stock('the same without its all-reduce', task, tensorMode, { GGML_CUDA_ALLREDUCE: 'none' }));
  return [
    ...peers,
    stock('llama.cpp, one device', task, [...threads, '-dev', task.devices.replace(/,.*/, '')]),
    engine('Shardscope, nothing set', task, peers),
    ...pathsOf(task.devices).map((path) => engine(`Shardscope, ${path}`, task, peers, path)),
  ];
}

async function pluginOf(task: Task, folder: string): Promise<Contender> {
  const plan = join(folder, 'plan.txt');
  await writeFile(plan, await shardscope(task, 'plan'));
  // The shards bring their own threads. Any more of llama-bench's would spin beside them.
  return stock('our plug-in', task, ['-t', '1', '-dev', 'Shard'], {
    GGML_BACKEND_PATH: join(libraries, 'libggml-shard.so'),
    SHARDSCOPE_DEVICES: task.devices,
    SHARDSCOPE_THREADS: String(task.threads),
    SHARDSCOPE_PLAN: plan,
  });
}

export function stock(name: string, task: Task, args: string[], env: NodeJS.ProcessEnv = {}): Contender {
  return { name, baselines: [], run: (changes) => runLlamaBench({ ...task, ...changes }, args, env) };
}

export function engine(name: string, task: Task, baselines: Contender[], path?: ForcedPath): Contender {
  return { name, baselines, run: (changes) => runEngine({ ...task, ...changes }, path) };
}

async function runLlamaBench(task: Task, args: string[], env: NodeJS.ProcessEnv): Promise<Figures> {
  const test = ['-m', task.model, '-p', task.promptTokens, '-n', task.generateTokens, '-fa', 1, '-r', 1].map(String);
  // ggml looks for its backends in the working folder.
  const options = { cwd: libraries, env: { ...process.env, ...env }, signal: task.signalOf?.() };
  const { pid, output } = capture(task.llamaBench, [...test, '-o', 'json', ...args], options);
  let peakBytes = 0;
  const watcher = setInterval(() => {
    void memoryOf(pid).then((memory) => (peakBytes = Math.max(peakBytes, memory.peakBytes)));
  }, 250);
  const text = await output.finally(() => clearInterval(watcher));
  const rows = z.array(z.object({ n_gen: z.number(), avg_ts: z.number() })).parse(JSON.parse(text));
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
  allReduce: z.object({ chosen: z.string().nullable() }),
});

async function runEngine(task: Task, path?: ForcedPath): Promise<Figures> {
  const test = ['--prompt-tokens', task.promptTokens, '--generate-tokens', task.generateTokens, '--repetitions', 1];
  const text = await shardscope(task, 'bench', ...test.map(String), ...(path ? flagsOfPath(path) : []), '--json');
  const result = engineResultSchema.parse(JSON.parse(text));
  if (path && result.allReduce.chosen !== path) throw new Error('that path did not pass its trial');
  const { promptTokensPerSecond: prompt, generatedTokensPerSecond: generation, peakResidentBytes: peakBytes } = result;
  return { prompt, generation, peakBytes };
}

function shardscope(task: Task, ...args: string[]): Promise<string> {
  const flags = ['--model', task.model, '--devices', task.devices, '--threads', String(task.threads)];
  const command = [join(dist, 'cli.js'), ...args, ...flags, '--flash-attention', 'on'];
  return capture(process.execPath, command, { signal: task.signalOf?.() }).output;
}
