import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { connect, type Socket } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { EngineStoppedError } from '../protocol/errors';
import type { EngineLocation } from './engine-location';

const startTimeoutMs = 30_000;
const exitTimeoutMs = 1000;

/** A socket to an engine process, and what can be learnt about that process once it has ended. */
export interface EngineProcess {
  socket: Socket;
  /** Another client started it. */
  wasRunning: boolean;
  /** Ends the process that this client started, if another window's was quicker and is the one that answered. */
  dismissAllBut(pid: number): void;
  explainStop(): Promise<EngineStoppedError>;
}

export async function attachOrStart(location: EngineLocation): Promise<EngineProcess> {
  const running = await tryConnect(location.socket);
  if (running)
    return { socket: running, wasRunning: true, dismissAllBut: () => undefined, explainStop: () => explain(location) };

  const child = start(location);
  const explainStop = async (): Promise<EngineStoppedError> =>
    explain(location, await Promise.race([child.ending, delay(exitTimeoutMs, '')]));

  const dismissAllBut = (pid: number): void => {
    if (pid !== child.pid) child.kill();
  };

  const deadline = Date.now() + startTimeoutMs;
  while (Date.now() < deadline) {
    await delay(15);
    // Read before connecting: a child that lost the race to another window's exits, and the socket then answers.
    const hadEnded = child.hasEnded();
    const socket = await tryConnect(location.socket);
    if (socket) return { socket, wasRunning: false, dismissAllBut, explainStop };
    if (hadEnded) throw await explainStop();
  }
  child.kill();
  throw new EngineStoppedError(`The engine did not start within ${startTimeoutMs / 1000} s. See ${location.log}.`);
}

interface Child {
  pid: number | undefined;
  /** How it ended, in words; empty for a clean exit. */
  ending: Promise<string>;
  hasEnded(): boolean;
  kill(): void;
}

function start({ script, socket, log }: EngineLocation): Child {
  const logFile = openSync(log, 'w', 0o600);
  // Detached, because other windows may still use it when this one has closed.
  const child = spawn(process.execPath, [script, socket, log], {
    detached: true,
    windowsHide: true,
    stdio: ['ignore', logFile, logFile],
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1', GGML_NO_BACKTRACE: '1' },
  });
  closeSync(logFile);
  child.unref();
  let ended = false;
  const ending = once(child, 'exit')
    .then(
      ([status, signal]) => describeExit(status as number | null, signal as string | null),
      (error: unknown) => `could not be started (${String(error)})`,
    )
    .finally(() => (ended = true));
  return { pid: child.pid, ending, hasEnded: () => ended, kill: () => child.kill('SIGKILL') };
}

function describeExit(status: number | null, signal: string | null): string {
  if (signal === 'SIGKILL') return 'was killed (SIGKILL), by a user or because memory ran out';
  if (signal) return `${signal === 'SIGTERM' ? 'was stopped' : 'crashed'} (${signal})`;
  return status ? `exited with status ${status}` : '';
}

async function explain({ log }: EngineLocation, ending = ''): Promise<EngineStoppedError> {
  const lines = (await readFile(log, 'utf8').catch(() => '')).split('\n').slice(-20);
  // The first form is the engine's own last word; the second is how ggml reports an abort.
  const cause = lines.findLast((line) => /^fatal: |^\S+\.(c|cpp|cu|h):\d+: /.test(line));
  const detail = cause ? `: ${cause.replace(/^fatal: |^\S*\//, '').replace(/\.$/, '')}` : '';
  const hint = ending.startsWith('crashed') ? ` Its log is ${log}.` : '';
  return new EngineStoppedError(`The engine ${ending || 'stopped unexpectedly'}${detail}.${hint}`);
}

async function tryConnect(path: string): Promise<Socket | undefined> {
  const socket = connect(path);
  return once(socket, 'connect').then(
    () => socket,
    () => undefined,
  );
}
