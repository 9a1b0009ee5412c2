import { once } from 'node:events';
import { readdirSync, readFileSync, readlinkSync, statSync, writeFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { workerOf } from '../../extension/platform/workers/address';
import { probeWorker } from '../../extension/platform/workers/probe';
import { cli } from '../support/cli';
import { spawnWorker } from '../support/worker';

let folder: string;
let worker: Awaited<ReturnType<typeof spawnWorker>>;

/** Another user, or another machine, has another data folder. */
const as = (user: string) => ({ env: { XDG_DATA_HOME: join(folder, user) } });
const list = (user: string, name = worker.name) => cli(['devices', name], as(user));

/** A message of ggml's protocol. */
function request(command: number, bytes: number): Buffer {
  const message = Buffer.alloc(9 + bytes);
  message.writeUInt8(command);
  message.writeUInt32LE(bytes, 1);
  return message;
}
const hello = request(14, 24);

async function visit() {
  const socket = connect(workerOf(worker.name)).on('error', () => {});
  onTestFinished(() => void socket.destroy());
  await once(socket, 'connect');
  return socket;
}

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'shardscope-test-'));
  worker = await spawnWorker(as('owner'));
});
afterAll(async () => {
  worker.child.kill();
  await rm(folder, { recursive: true });
});

it('lets its own user in, who types nothing, and keeps the key from others', async () => {
  expect((await list('owner')).stdout).toContain(`${worker.name}  remote`);
  const keys = join(folder, 'owner/shardscope/worker-keys');
  expect([keys, join(keys, 'own')].map((path) => statSync(path).mode & 0o077)).toEqual([0, 0]);
});

it('lets another user in only once they have added its key', async () => {
  await cli(['worker-key'], as('guest'));
  expect(await list('guest')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/has a key.*worker-key --add/),
  });
  const wrong = await cli(['worker-key', '--add'], { ...as('guest'), input: 'secret\n' });
  expect(wrong).toMatchObject({ status: 2, stderr: expect.stringContaining("not a worker's key") });

  const { stdout: key } = await cli(['worker-key'], as('owner'));
  await cli(['worker-key', '--add'], { ...as('guest'), input: ` ${key.trim()}\r\n` });
  expect((await list('guest')).stdout).toContain(`${worker.name}  remote`);
});

it('gives a client without the key a challenge, and then hangs up', async () => {
  const socket = await visit();
  socket.write(Buffer.concat([hello, hello, hello]));
  const received = [];
  socket.on('data', (chunk) => received.push(chunk));
  await new Promise((resolve) => socket.on('close', resolve));
  const answer = Buffer.concat(received);
  expect([answer.length, answer[8]]).toEqual([36, 255]);
});

it('never sends the key, and takes no recorded answer', async () => {
  const sent: Buffer[] = [];
  const tunnel = createServer((near) => {
    const far = connect(workerOf(worker.name));
    for (const socket of [near, far]) socket.on('error', () => {}).on('close', () => (near.destroy(), far.destroy()));
    near.on('data', (chunk) => sent.push(chunk));
    near.pipe(far).pipe(near);
  });
  await once(tunnel.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void tunnel.close());
  const name = `rpc:127.0.0.1:${tunnel.address().port}`;
  expect((await list('owner', name)).stdout).toContain(`${name}  remote`);
  const { stdout: key } = await cli(['worker-key'], as('owner'));
  expect(Buffer.concat(sent).includes(key.trim().slice(-16))).toBe(false);

  const again = await visit();
  again.write(Buffer.concat(sent).subarray(0, 2 * hello.length + 32));
  let bytes = 0;
  again.on('data', (chunk) => (bytes += chunk.length));
  await new Promise((resolve) => again.on('close', resolve));
  expect(bytes).toBe(36);
});

it('is not held up by strangers who stall', async () => {
  for (let count = 0; count < 80; count++) (await visit()).write(hello.subarray(0, count % 40));
  expect((await list('owner')).stdout).toContain(`${worker.name}  remote`);
});

it('listens on no other port', () => {
  const engine = readFileSync(`/proc/${worker.child.pid}/task/${worker.child.pid}/children`, 'utf8').trim();
  const held = [worker.child.pid, engine].flatMap((pid) =>
    readdirSync(`/proc/${pid}/fd`).map((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`)),
  );
  const ports = readFileSync('/proc/net/tcp', 'utf8')
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter((row) => row[3] === '0A' && held.includes(`socket:[${row[9]}]`))
    .map((row) => parseInt(row[1].split(':')[1], 16));
  expect(ports).toEqual([workerOf(worker.name).port]);
});

it('has a new key after --renew', async () => {
  const keyOf = async (...flags: string[]) => (await cli(['worker-key', ...flags], as('renewer'))).stdout;
  const [first, again, renewed, after] = [await keyOf(), await keyOf(), await keyOf('--renew'), await keyOf()];
  expect([again, after]).toEqual([first, renewed]);
  expect(renewed).not.toBe(first);

  writeFileSync(join(folder, 'renewer/shardscope/worker-keys/own'), '');
  expect(await cli(['worker-key'], as('renewer'))).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/damaged.*--renew/),
  });
});

it('asks a stock server for no key', async () => {
  const answer = Buffer.alloc(36);
  answer.writeUInt8(28);
  answer.writeUInt8(8, 8);
  const server = createServer((socket) => socket.on('error', () => {}).once('data', () => socket.write(answer)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  expect(await probeWorker({ host: '127.0.0.1', port: server.address().port })).toBe('');
});
