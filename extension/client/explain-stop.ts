import { readFile } from 'node:fs/promises';
import { EngineStoppedError } from '../errors/errors';
import { changeNotice, findChangedFile, stampsLogMark, type FileStamps } from '../platform/file-stamps';
import { workerLogMark, workerOf } from '../platform/workers/address';
import { findWorkerFault } from '../platform/workers/probe';
import { describeLackOfThreads } from './system-limits';

/** How the engine, ggml, V8 and C++ report their end. */
const lastWords = /^fatal: |^\S+\.(c|cpp|cu|cuh|h|m):\d+: |^FATAL ERROR: |^ +what\(\): /;

const lostWorker = /ggml-rpc\.cpp:\d+: (Remote RPC server|Failed to connect|RPC handshake)/;
const workerPatienceMs = 3000;

/** From C++, V8, ggml and the C library. */
const outOfMemory = /bad_alloc|out of memory|failed to allocate|insufficient memory|cannot allocate memory/i;
const memoryRemedy = 'Free some memory, shorten the context, or choose a smaller model.';

/** From Node, ggml and C++. */
const outOfThreads =
  /pthread_create|uv_thread_create|GGML_ASSERT\(rc == 0\)|what\(\): +Resource temporarily unavailable/;

const firstWindowsCrashStatus = 0xc0000000;

/** Completes "The engine …"; empty for a clean exit. */
export function describeExit(status: number | null, signal: string | null): string {
  if (signal === 'SIGKILL') return 'was killed (SIGKILL), by a user or because memory ran out';
  if (signal) return `${signal === 'SIGTERM' ? 'was stopped' : 'crashed'} (${signal})`;
  if (status && status >= firstWindowsCrashStatus) return `crashed (0x${status.toString(16)})`;
  return status ? `exited with status ${status}` : '';
}

/** Says why an engine is gone, from its log after `offset` and, if this client started it, from how it ended. */
export async function explainStop(log: string, offset: number, ending = ''): Promise<EngineStoppedError> {
  const { all, last } = await readLog(log, offset);
  if (last.some((line) => lostWorker.test(line))) {
    return new EngineStoppedError(await describeLostWorker([...new Set(all)]));
  }
  const changed = last.some((line) => lastWords.test(line)) ? undefined : findChangedFile(loadedFilesIn(all));
  return new EngineStoppedError(
    changed ? `The engine stopped because ${changeNotice(changed)}` : describeStop(last, ending, log),
  );
}

/** The same for one that never listened. libuv aborts without a word if it cannot start its threads. */
export async function explainFailedStart(log: string, offset: number, ending: string): Promise<EngineStoppedError> {
  const { last } = await readLog(log, offset);
  const isSilentAbort = ending.includes('SIGABRT') && !last.some((line) => lastWords.test(line));
  return new EngineStoppedError(
    isSilentAbort ? `The engine could not start. ${describeLackOfThreads()}` : describeStop(last, ending, log),
  );
}

async function readLog(log: string, offset: number): Promise<{ all: string[]; last: string[] }> {
  const whole = await readFile(log).catch(() => Buffer.alloc(0));
  // A shorter log is a new one. A native stack trace may follow the cause.
  const own = whole.toString('utf8', offset > whole.length ? 0 : offset);
  return { all: whole.toString().split('\n'), last: own.trimEnd().split('\n').slice(-60) };
}

function loadedFilesIn(lines: string[]): FileStamps {
  const line = lines.findLast((other) => other.startsWith(stampsLogMark) && other.endsWith('}'));
  return line ? (JSON.parse(line.slice(stampsLogMark.length)) as FileStamps) : {};
}

async function describeLostWorker(lines: string[]): Promise<string> {
  const names = lines.filter((line) => line.startsWith(workerLogMark)).map((line) => line.slice(workerLogMark.length));
  const faults = await Promise.all(names.map((name) => findWorkerFault(workerOf(name), workerPatienceMs)));
  const found = faults.filter(Boolean).join(' ') || `The output of ${names.join(' or ')} may say why.`;
  return `The engine stopped because it lost a worker. ${found}`;
}

function describeStop(lines: string[], ending: string, log: string): string {
  const at = lines.findLastIndex((line) => lastWords.test(line));
  // What led to an abort is logged just before it. Anything earlier was survived.
  const scene = (
    at < 0
      ? lines.filter((line) => !line.startsWith(stampsLogMark)).slice(-1)
      : lines.slice(Math.max(0, at - 4), at + 1)
  ).join('\n');
  const cause = cudaCause(scene) ?? lines[at]?.replace(/^fatal: |^\S*[\\/]|^ +what\(\): +/, '');
  if (cause?.startsWith('The engine stopped because')) return cause;
  if ((cause || /^(crashed|exited)/.test(ending)) && outOfMemory.test(scene))
    return `The engine ran out of memory. ${memoryRemedy}`;
  if (outOfThreads.test(scene)) return `The engine could not start a thread. ${describeLackOfThreads()}`;
  const detail = cause ? `: ${cause.replace(/\.$/, '')}` : '';
  const hint = ending.startsWith('crashed') ? ` Its log is ${log}.` : '';
  return `The engine ${ending || 'stopped unexpectedly'}${detail}.${hint}`;
}

function cudaCause(scene: string): string | undefined {
  const [, error, device] = /^(CUDA error: .*?)\.?\n\s*current device: (\d+)/m.exec(scene) ?? [];
  return error && `${error}, on CUDA${device ?? ''}`;
}
