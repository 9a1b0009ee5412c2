import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cliPath } from './cli';

/** A worker on loopback, and its name as a device. The caller kills it. */
export async function spawnWorker({ port = 0, devices = 'cpu', env = {} } = {}) {
  const args = [cliPath, 'worker', '--port', `${port}`, '--devices', devices, '--threads', '1'];
  const child = spawn(process.execPath, args, { env: { ...process.env, ...env } });
  const [line] = await once(child.stdout, 'data');
  return { child, name: String(line).trim() };
}
