import { type ErrorData } from '../errors/catalogue';
import { EngineOffError } from '../errors/errors';

export interface RestartPolicy {
  /** The first restart is immediate. The second waits this long, and each further one twice as long as the last. */
  backOffMs: number;
  /** After this many stops in a row, the engine is not started again. */
  maxStops: number;
  /** A stop that is this old no longer counts. */
  memoryMs: number;
}

/** Keeps an engine that cannot stay up from being started at every keystroke. */
export class Restarts {
  private stops: { time: number; cause: ErrorData }[] = [];

  constructor(private readonly policy: RestartPolicy) {}

  noteStop(cause: ErrorData): void {
    this.stops.push({ time: Date.now(), cause });
  }

  forget(): void {
    this.stops = [];
  }

  /** How long from now the engine must stay off. Throws if it has stopped too often. */
  pauseMs(): number {
    const { backOffMs, maxStops, memoryMs } = this.policy;
    this.stops = this.stops.filter(({ time }) => Date.now() - time < memoryMs);
    const [last, count] = [this.stops.at(-1), this.stops.length];
    if (!last) return 0;
    if (count >= maxStops) {
      throw new EngineOffError({ code: 'engineLeftOff', stops: count, lastCause: last.cause });
    }
    return count > 1 ? Math.max(0, last.time + backOffMs * 2 ** (count - 2) - Date.now()) : 0;
  }
}
