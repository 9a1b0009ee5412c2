import type { Progress } from '../../protocol/engine-api';

/** A running request's line to its client. */
export interface Job {
  /** The same for all requests of one client. */
  client: symbol;
  signal: AbortSignal;
  report(progress: Progress): void;
}
