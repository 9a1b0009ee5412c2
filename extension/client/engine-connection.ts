import {
  CancellationTokenSource,
  createMessageConnection,
  ResponseError,
  SocketMessageReader,
  SocketMessageWriter,
  type MessageConnection,
} from 'vscode-jsonrpc/node';
import {
  errorCodes,
  progressMethod,
  type Method,
  type Params,
  type Progress,
  type Results,
} from '../protocol/engine-api';
import { EngineStoppedError, InputError } from '../protocol/errors';
import type { EngineLocation } from './engine-location';
import { attachOrStart, type EngineProcess } from './engine-process';

export interface CallOptions {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

interface Listener {
  /** The connection takes no more calls. */
  onLost(): void;
  /** Follows `onLost`, once the cause is known. */
  onStopped(error: EngineStoppedError): void;
}

/** Calls to one engine process, for as long as it lives. */
export class EngineConnection {
  pid = 0;
  private readonly rpc: MessageConnection;
  private readonly progressListeners = new Map<number, CallOptions['onProgress']>();
  private listener: Listener | undefined;
  private nextTicket = 0;
  private ending: Promise<EngineStoppedError> | undefined;

  static async open(location: EngineLocation, listener: Listener, mayRetry = true): Promise<EngineConnection> {
    const engine = await attachOrStart(location);
    const connection = new EngineConnection(engine);
    try {
      connection.pid = await connection.send<number>('pid', {});
    } catch (error) {
      // An engine whose last client has just left may still accept a connection on its way out.
      if (engine.wasRunning && mayRetry) return EngineConnection.open(location, listener, false);
      throw error;
    }
    engine.dismissAllBut(connection.pid);
    connection.listener = listener;
    return connection;
  }

  private constructor(private readonly engine: EngineProcess) {
    this.rpc = createMessageConnection(new SocketMessageReader(engine.socket), new SocketMessageWriter(engine.socket));
    this.rpc.onNotification(progressMethod, ({ ticket, progress }: { ticket: number; progress: Progress }) =>
      this.progressListeners.get(ticket)?.(progress),
    );
    this.rpc.onClose(() => void this.lose(() => engine.explainStop()));
    this.rpc.listen();
  }

  async call<M extends Method>(method: M, params: Params<M>, { signal, onProgress }: CallOptions): Promise<Results[M]> {
    signal?.throwIfAborted();
    const ticket = this.nextTicket++;
    const cancellation = new CancellationTokenSource();
    const cancel = (): void => cancellation.cancel();
    this.progressListeners.set(ticket, onProgress);
    signal?.addEventListener('abort', cancel);
    try {
      return await this.send(method, { ticket, params }, cancellation);
    } catch (error) {
      signal?.throwIfAborted();
      throw error;
    } finally {
      signal?.removeEventListener('abort', cancel);
      this.progressListeners.delete(ticket);
    }
  }

  close(): void {
    this.ending ??= Promise.resolve(new EngineStoppedError('The engine was shut down.'));
    this.hangUp();
  }

  private async send<Result>(
    method: string,
    body: object,
    cancellation = new CancellationTokenSource(),
  ): Promise<Result> {
    try {
      return await this.rpc.sendRequest<Result>(method, body, cancellation.token);
    } catch (error) {
      if (error instanceof ResponseError) {
        if (error.code === errorCodes.input) throw new InputError(error.message);
        if (error.code === errorCodes.failure) throw new Error(error.message);
        if (error.code === errorCodes.fatal) throw await this.lose(() => new EngineStoppedError(error.message));
      }
      throw await this.lose(() => this.engine.explainStop());
    }
  }

  private lose(explain: () => EngineStoppedError | Promise<EngineStoppedError>): Promise<EngineStoppedError> {
    if (!this.ending) {
      this.ending = Promise.resolve(explain());
      this.hangUp();
      this.listener?.onLost();
      void this.ending.then((error) => this.listener?.onStopped(error));
    }
    return this.ending;
  }

  private hangUp(): void {
    this.rpc.dispose();
    this.engine.socket.destroy();
  }
}
