import { isDeepStrictEqual } from 'node:util';
import { Emitter } from '../../base/emitter';
import type { Engine } from '../../client/engine-client';
import type { EngineMonitor, Loaded } from '../../client/engine-monitor';
import { Completer, type Keystroke, type Request } from '../../completion/completer';
import type { Fit } from '../../completion/rest-of-line';
import { Ring } from '../../completion/ring';
import { EngineStoppedError } from '../../errors/errors';
import type { EngineConfig } from '../../protocol/options/engine-config';
import { explainError } from '../ui/wording';

/** What the settings ask for. */
export interface Wanted {
  config: EngineConfig;
  contextTokens: number;
}

/** Typing does not try a model again sooner than this after it has failed to load, or has ended the engine. */
const retryMs = 10_000;

/** Keeps a completer for the model that the settings name, and remembers why the latest answer was empty. */
export class Suggester {
  readonly changed = new Emitter();
  readonly ring = new Ring();
  reason: string | null = null;
  private current: { completer: Completer; loaded: Loaded; contextTokens: number } | undefined;
  private failure: { config: EngineConfig; time: number } | undefined;
  private latest: Keystroke | undefined;
  private readonly engine: Engine;

  constructor(
    engine: Engine,
    private readonly monitor: EngineMonitor,
  ) {
    this.engine = shownIn(monitor, engine);
    // Reading ahead would load the model again.
    monitor.unloaded.listen(() => this.reset());
  }

  /** Never rejects: the status item shows a failure, where it does not interrupt the typing. */
  async suggest(wanted: Wanted, keystroke: Keystroke): Promise<Fit[]> {
    this.latest = keystroke;
    const isStale = (): boolean => keystroke.signal.aborted || this.latest !== keystroke;
    if (!keystroke.isInvoked && this.hasJustFailed(wanted.config)) return [];
    try {
      const loaded = await this.load(wanted.config);
      if (isStale()) return [];
      const { suggestions, reason } = await this.completerFor(loaded, wanted).suggest(keystroke);
      if (!isStale()) this.explain(reason);
      return suggestions;
    } catch (error) {
      if (error instanceof EngineStoppedError) this.failure = { config: wanted.config, time: Date.now() };
      if (!isStale() && !isCancellation(error)) this.explain(explainError(error));
      return [];
    }
  }

  /** Moving about never loads a model. */
  noteMove(wanted: Wanted, request: Request): void {
    const loaded = this.monitor.findLoaded({ role: 'completion', config: wanted.config });
    if (loaded) this.completerFor(loaded, wanted).noteMove(request);
  }

  /** Stops all work, and forgets what was guessed. */
  reset(): void {
    this.latest = undefined;
    this.current?.completer.reset();
  }

  explain(reason: string | null): void {
    if (reason === this.reason) return;
    this.reason = reason;
    this.changed.emit();
  }

  /** Without the keystroke's signal, since the next one needs the same model. */
  private load(config: EngineConfig): Promise<Loaded> {
    return this.monitor.load({ role: 'completion', config }).catch((error: unknown) => {
      this.failure = { config, time: Date.now() };
      throw error;
    });
  }

  private hasJustFailed(config: EngineConfig): boolean {
    const { failure } = this;
    if (!failure || Date.now() - failure.time >= retryMs || !isDeepStrictEqual(failure.config, config)) return false;
    return !this.monitor.findLoaded({ role: 'completion', config });
  }

  private completerFor(loaded: Loaded, { contextTokens }: Wanted): Completer {
    if (this.current?.loaded !== loaded || this.current.contextTokens !== contextTokens) {
      this.current?.completer.reset();
      const completer = new Completer({ engine: this.engine, ...loaded, contextTokens }, this.ring);
      this.current = { completer, loaded, contextTokens };
    }
    return this.current.completer;
  }
}

const isCancellation = (error: unknown): boolean => error instanceof Error && error.name === 'AbortError';

/** An engine whose writing the monitor shows. What it reads ahead, nobody is waiting for. */
function shownIn(monitor: EngineMonitor, engine: Engine): Engine {
  return {
    call(method, params, options) {
      const call = (): ReturnType<typeof engine.call<typeof method>> => engine.call(method, params, options);
      return method === 'generate' && options?.signal ? monitor.generating('completion', options.signal, call) : call();
    },
  };
}
