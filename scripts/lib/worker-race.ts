import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatTable } from '../../extension/cli/output';
import { findWorkerFault } from '../../extension/system/worker-probe';
import { nativeOptions } from './build-all';
import { engine, stock, type Contender, type Task } from './contenders';
import { freePort } from './free-port';
import { buildNative } from './native';
import { dist } from './paths';
import { race } from './race';

const host = '127.0.0.1';

/** Tensor mode on our workers against stock's on its own servers, each a CPU on loopback. Returns the tables. */
export async function raceOnWorkers(task: Task, count: number, rounds: number): Promise<string> {
  const programs = join(await buildNative(nativeOptions(), ['rpc-server', 'stock-rpc']), 'bin');
  const env = { GGML_BACKEND_PATH: join(programs, 'libstock-rpc.so') };
  const threads = String(Math.max(1, Math.floor(task.threads / count)));
  const started: ChildProcess[] = [];
  const start = async (program: string, args: string[], variables = {}): Promise<string[]> => {
    const addresses: string[] = [];
    while (addresses.length < count) {
      const port = await freePort();
      const options = { cwd: join(dist, 'native'), env: { ...process.env, ...variables }, stdio: 'ignore' } as const;
      const child = spawn(program, [...args, '--host', host, '--port', String(port), '--threads', threads], options);
      started.push(child);
      while (await findWorkerFault({ host, port })) {
        if (child.exitCode !== null) throw new Error(`${program} ended before it served.`);
        await sleep(200);
      }
      addresses.push(`${host}:${port}`);
    }
    return addresses;
  };

  try {
    const theirs = await start(join(programs, 'rpc-server'), ['--device', 'CPU'], env);
    const ours = await start(process.execPath, [join(dist, 'cli.js'), 'worker', '--devices', 'cpu']);
    const peer = stock('llama.cpp, tensor mode', task, ['--rpc', theirs.join(), '-sm', 'tensor', '-t', '1'], env);
    const devices = ours.map((address) => `rpc:${address}`).join();
    const both = [peer, engine('Shardscope', { ...task, devices, threads: 1 }, [peer])];
    const { table } = await race(both, rounds);
    const rows = [];
    for (const contender of both) rows.push([contender.name, ((await bytesPerToken(contender)) / 1000).toFixed(0)]);
    return `${table}\n${formatTable([['on loopback', 'kB a generated token'], ...rows])}`;
  } finally {
    await Promise.all(started.filter((child) => child.kill()).map((child) => once(child, 'exit')));
  }
}

/** By the difference between two runs, which leaves out the weights. Other programs' use of loopback counts too. */
async function bytesPerToken(contender: Contender): Promise<number> {
  const count = async (): Promise<number> => Number(await readFile('/sys/class/net/lo/statistics/tx_bytes', 'utf8'));
  const bytesFor = async (generateTokens: number): Promise<number> => {
    const before = await count();
    await contender.run({ promptTokens: 0, generateTokens });
    return (await count()) - before;
  };
  const [few, many] = [16, 144];
  return ((await bytesFor(many)) - (await bytesFor(few))) / (many - few);
}
