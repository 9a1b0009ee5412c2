import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { countOpenFiles, signal, statusOf } from './processes';
import type { Stage } from './stage';
import { waitFor } from './waiting';

export interface Level {
  name: string;
  amount: number;
  isBytes: boolean;
}

/** What is freed late shows in some readings, and a leak in all. */
const readings = 3;

/** What the engine and the windows that never close hold after `rest`, which gives the engine's id. */
export async function measureLevels(stage: Stage, rest = () => stage.comeToRest()): Promise<Level[]> {
  const all: Level[][] = [];
  while (all.length < readings) all.push(await readLevels(stage, await rest()));
  return all[0].map((level, index) => ({ ...level, amount: Math.min(...all.map((levels) => levels[index].amount)) }));
}

async function readLevels(stage: Stage, engine: number): Promise<Level[]> {
  const bytes = (name: string, amount: number): Level => ({ name, amount, isBytes: true });
  const count = (name: string, amount: number): Level => ({ name, amount, isBytes: false });
  const levels = [
    bytes('engine: heap', await heapOf(engine, stage.folder)),
    bytes('engine: resident memory', statusOf(engine, 'RssAnon') + statusOf(engine, 'VmSwap')),
    count('engine: threads', statusOf(engine, 'Threads')),
    count('engine: open files', countOpenFiles(engine)),
  ];
  for (const { name, pid } of stage.steadyWindows) {
    levels.push(
      bytes(`${name}: heap`, await heapOf(pid, stage.folder)),
      count(`${name}: open files`, countOpenFiles(pid)),
    );
  }
  return levels;
}

async function heapOf(pid: number, folder: string): Promise<number> {
  const path = join(folder, `heap-${pid}`);
  rmSync(path, { force: true });
  signal(pid, 'SIGUSR2');
  await waitFor(`process ${pid} to measure its heap`, () => existsSync(path));
  return Number(readFileSync(path, 'utf8'));
}
