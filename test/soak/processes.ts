// What Linux tells of processes and lets us do to them. A process may end at any moment, so none of these minds that.

import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { codeOf } from '../../extension/errors/errors';

export const findProcessesGiven = (argument: string) =>
  allPids().filter((pid) => read(pid, 'cmdline').split('\0').includes(argument));

/** Those whose working folder is this one, or is inside it. */
export const findProcessesIn = (folder: string) =>
  allPids().filter((pid) => `${workingFolderOf(pid)}/`.startsWith(`${folder}/`));

/** One that has ended keeps its entry until it is waited for, but not its arguments. */
export const isRunning = (pid: number) => read(pid, 'cmdline') !== '';

/** A field of its status, such as `Threads`. Sizes are in bytes. */
export function statusOf(pid: number, field: string): number {
  const [, value = 0, unit] = new RegExp(`^${field}:\\s*(\\d+)( kB)?`, 'm').exec(read(pid, 'status')) ?? [];
  return Number(value) * (unit ? 1024 : 1);
}

export const countOpenFiles = (pid: number) => readdirSync(`/proc/${pid}/fd`).length;

export function signal(pid: number, name: NodeJS.Signals) {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (codeOf(error) !== 'ESRCH') throw error;
  }
}

/** Sets a soft limit, which binds root too, and which any user can raise again. Children inherit it. */
export function limit(pid: number, resource: 'data' | 'fsize' | 'core', bytes: number | 'unlimited') {
  const { status, stderr } = spawnSync('prlimit', [`--pid=${pid}`, `--${resource}=${bytes}:`]);
  if (status !== 0 && isRunning(pid)) throw new Error(String(stderr));
}

const allPids = () => readdirSync('/proc').map(Number).filter(Boolean);

function workingFolderOf(pid: number): string {
  try {
    return readlinkSync(`/proc/${pid}/cwd`);
  } catch {
    return '';
  }
}

function read(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}
