import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from 'vitest';
import { EngineClient } from '../../extension/client/engine-client';
import { sharedEngine } from '../../extension/client/engine-location';
import { EngineStoppedError } from '../../extension/protocol/errors';
import { dist } from '../../scripts/lib/paths';
import { cliPath } from '../support/cli';
import { cpus } from '../support/engine';
import { writeRandomModel } from '../support/random-model';

const folder = mkdtempSync(join(tmpdir(), 'shardscope-test-'));
const config = { model: join(folder, 'model.gguf'), devices: cpus(2), threads: 1 };
const request = {
  config,
  role: 'chat',
  prompt: { kind: 'parts', parts: [{ text: 'hello' }] },
  temperature: 0,
} as const;
const clients: EngineClient[] = [];

function connect() {
  const client = Object.assign(new EngineClient(sharedEngine(dist)), { pids: [] as number[] });
  client.on('started', ({ pid }) => client.pids.push(pid));
  clients.push(client);
  return client;
}

/** A process that has exited but has not been waited for still has an entry. */
const isRunning = (pid: number) =>
  existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
const sockets = () => readdirSync(dirname(sharedEngine(dist).socket)).filter((name) => !name.endsWith('.log'));
const eventually = (check: () => void) => vi.waitFor(check, 30_000);

beforeAll(async () => {
  vi.stubEnv('XDG_RUNTIME_DIR', folder);
  await writeRandomModel(config.model);
});
afterEach(async () => {
  for (const client of clients.splice(0)) client.dispose();
  await eventually(() => expect(sockets()).toEqual([]));
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

describe('the engine process', () => {
  it('fails the reply with the cause when it is killed, and is started again by the next request', async () => {
    const client = connect();
    const stopped = once(client, 'stopped');
    const onProgress = vi.fn().mockImplementationOnce(() => process.kill(client.pids[0], 'SIGKILL'));
    await expect(client.call('generate', request, { onProgress })).rejects.toThrow(/engine was killed \(SIGKILL\)/);
    expect((await stopped)[0]).toBeInstanceOf(EngineStoppedError);

    expect((await client.call('generate', { ...request, maxTokens: 3 })).generatedTokens).toBe(3);
    expect(new Set(client.pids).size).toBe(2);
  });

  it('is replaced after a device stalls, which is named', async () => {
    const client = connect();
    const model = join(folder, 'wide.gguf');
    await writeRandomModel(model, { layers: 1, width: 1024, feedForward: 8192 });
    const slow = {
      config: { ...config, model },
      role: 'chat',
      tokens: Array(512).fill(5),
      step: 0,
      out: join(folder, 'out'),
    };
    // No device gets through half a layer of this in a millisecond.
    vi.stubEnv('SHARDSCOPE_STALL_TIMEOUT_MS', '1');
    await client.call('devices', {}).finally(() => vi.stubEnv('SHARDSCOPE_STALL_TIMEOUT_MS', undefined));
    await expect(client.call('logits', slow)).rejects.toThrow(/The engine stopped because CPU\d stopped answering/);
    expect((await client.call('generate', { ...request, maxTokens: 3 })).generatedTokens).toBe(3);
    await eventually(() => expect(client.pids.map(isRunning)).toEqual([false, true]));
  });

  it('is shared by windows that start together, holds their model once, and exits with the last', async () => {
    const [first, second] = [connect(), connect()];
    await Promise.all([first, second].map((client) => client.call('load', { config, role: 'chat' })));
    const [pid] = first.pids;
    expect(second.pids).toEqual([pid]);
    await first.call('generate', { ...request, maxTokens: 1 });
    first.dispose();
    expect((await second.call('generate', { ...request, maxTokens: 1 })).reusedTokens).toBe(5);

    second.dispose();
    await eventually(() => expect(isRunning(pid)).toBe(false));
  });

  it("lets go of a model for both roles when one role's settings change", async () => {
    const client = connect();
    const reuse = async (changes: object) =>
      (await client.call('generate', { ...request, maxTokens: 1, ...changes })).reusedTokens;
    await reuse({});
    await reuse({ role: 'completion' });
    expect(await reuse({ role: 'completion' })).toBe(5);
    await reuse({ config: { ...config, context: 512 } });
    expect(await reuse({ role: 'completion' })).toBe(0);
    expect(await reuse({ config: { ...config, context: 512 } })).toBe(5);
  });

  it('is started afresh for a window that opens just as the last one closes', async () => {
    for (let round = 0; round < 8; round++) {
      const client = connect();
      expect(await client.call('devices', {})).toContainEqual(expect.objectContaining({ name: 'cpu' }));
      client.dispose();
      await Promise.resolve();
    }
  });

  it('listens in a folder that no other user can enter', async () => {
    await connect().call('devices', {});
    expect(statSync(dirname(sharedEngine(dist).socket)).mode & 0o777).toBe(0o700);
    expect(sockets()).toHaveLength(1);
  });

  it('exits when its client is killed in mid-reply', async () => {
    const child = spawn(process.execPath, [cliPath, 'chat', 'hello', '--model', config.model, '--temperature', '0']);
    await once(child.stdout, 'data');
    const enginePid = Number(readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, 'utf8'));
    expect(isRunning(enginePid)).toBe(true);
    child.kill('SIGKILL');
    await eventually(() => expect(isRunning(enginePid)).toBe(false));
  });
});
