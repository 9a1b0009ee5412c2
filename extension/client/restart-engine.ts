import type { EngineClient } from './engine-client';
import type { EngineMonitor } from './engine-monitor';

/** A stop that the user has asked for is no failure to keep showing. */
export async function restartEngine(engine: EngineClient, monitor: EngineMonitor): Promise<void> {
  await engine.restart();
  monitor.noteRestarted();
}
