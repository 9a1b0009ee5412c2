// A shared machine's speed drifts within seconds, by more than the differences that are to be measured. So two engines
// do their work over the same stretch of time, taking turns in short slices, and each is charged only for its own.

import { setTimeout } from 'node:timers/promises';
import { EngineClient } from '../../../extension/client/engine-client';
import { privateEngine } from '../../../extension/client/engine-location';
import { dist } from '../../../scripts/lib/paths';

const sliceMs = 400;

/** An engine process that can be paused, with a clock that stands still meanwhile. */
export class PausableEngine extends EngineClient {
  private pid: number | undefined;
  private pausedAt: number | undefined;
  private pausedMs = 0;

  constructor() {
    super(privateEngine(dist));
    this.on('started', ({ pid }) => (this.pid = pid));
    this.on('stopped', () => (this.pid = undefined));
    // A paused process would never notice that its client has gone.
    process.on('exit', () => this.resume());
  }

  seconds(): number {
    return ((this.pausedAt ?? performance.now()) - this.pausedMs) / 1000;
  }

  pause(): void {
    if (this.pid) process.kill(this.pid, 'SIGSTOP');
    this.pausedAt ??= performance.now();
  }

  resume(): void {
    if (this.pausedAt === undefined) return;
    this.pausedMs += performance.now() - this.pausedAt;
    this.pausedAt = undefined;
    if (this.pid) process.kill(this.pid, 'SIGCONT');
  }
}

/** Runs `work` on each engine, which must have been started. */
export async function inSlices<Engine extends PausableEngine, Result>(
  engines: Engine[],
  work: (engine: Engine) => Promise<Result>,
): Promise<Result[]> {
  engines.forEach((engine) => engine.pause());
  const results = engines.map(work);
  const busy = new Map(engines.map((engine, index) => [engine, Promise.allSettled([results[index]])]));
  while (busy.size > 0) {
    for (const [engine, settled] of busy) {
      engine.resume();
      if (await Promise.race([settled, setTimeout(sliceMs)])) busy.delete(engine);
      else engine.pause();
    }
  }
  return Promise.all(results);
}
