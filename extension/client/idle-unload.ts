import { DisposableStore } from '../base/disposable';
import type { Engine } from './engine-client';
import type { EngineMonitor } from './engine-monitor';

/** The longest that a timer can wait. */
const maxDelayMs = 2 ** 31 - 1;

/** Lets go of this window's models when it has not used them for a while. The next request loads them again. */
export class IdleUnload extends DisposableStore {
  private timer: NodeJS.Timeout | undefined;

  /** `readMinutes` gives 0 for never. */
  constructor(engine: Engine, monitor: EngineMonitor, readMinutes: () => number) {
    super();
    const unload = (): void => {
      monitor.noteUnloaded();
      // An engine that has ended holds nothing.
      engine.call('release', {}).catch(() => undefined);
    };
    const restart = (): void => {
      clearTimeout(this.timer);
      const minutes = monitor.holdsIdleModels ? readMinutes() : 0;
      if (minutes > 0) this.timer = setTimeout(unload, Math.min(60_000 * minutes, maxDelayMs));
    };
    this.register({ dispose: () => clearTimeout(this.timer) });
    for (const topic of [monitor.changed, monitor.used]) this.register(topic.listen(restart));
  }
}
