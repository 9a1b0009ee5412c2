import { EventEmitter } from 'node:events';
import type { Method, Params, Results } from '../protocol/engine-api';
import type { EngineStoppedError } from '../protocol/errors';
import { EngineConnection, type CallOptions } from './engine-connection';
import type { EngineLocation } from './engine-location';

/** What the core needs of an engine. Tests pass their own. */
export interface Engine {
  /**
   * Rejects with an `InputError` for bad input, and with an `EngineStoppedError` if the process ends.
   * A cancelled call rejects with the signal's reason, but a `generate` that has begun resolves with the text so far.
   */
  call<M extends Method>(method: M, params: Params<M>, options?: CallOptions): Promise<Results[M]>;
}

interface Events {
  started: [{ pid: number }];
  /** The process ended without being asked to. */
  stopped: [EngineStoppedError];
}

/** Starts the engine at the first call, or attaches to a running one, and does so again after it has ended. */
export class EngineClient extends EventEmitter<Events> implements Engine {
  private connection: Promise<EngineConnection> | undefined;

  constructor(private readonly location: EngineLocation) {
    super();
  }

  async call<M extends Method>(method: M, params: Params<M>, options: CallOptions = {}): Promise<Results[M]> {
    this.connection ??= this.connect();
    return (await this.connection).call(method, params, options);
  }

  /** Lets go of the engine, which exits if no other client holds it. A later call connects again. */
  dispose(): void {
    this.connection?.then(
      (connection) => connection.close(),
      () => undefined,
    );
    this.connection = undefined;
  }

  private connect(): Promise<EngineConnection> {
    const forget = (): void => {
      if (this.connection === opening) this.connection = undefined;
    };
    const opening = EngineConnection.open(this.location, {
      onLost: forget,
      onStopped: (error) => this.emit('stopped', error),
    });
    opening.then((connection) => this.emit('started', { pid: connection.pid }), forget);
    return opening;
  }
}
