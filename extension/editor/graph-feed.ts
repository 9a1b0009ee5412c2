import type { Engine } from '../client/engine-client';
import type { Role } from '../protocol/engine-api';
import type { EngineConfig } from '../protocol/engine-config';
import { messageOf } from '../protocol/errors';
import type { ToInspector } from '../protocol/inspector-view';
import type { EngineMonitor } from './engine-monitor';
import type { ModelChoice } from './model-choice';

interface Ports {
  engine: Engine;
  monitor: EngineMonitor;
  checkFiles(config: EngineConfig): Promise<EngineConfig>;
  readModelChoice(role: Role): ModelChoice;
  post(message: ToInspector): void;
}

/** Keeps the inspector's snapshot current. A snapshot is large, so it is fetched one at a time and only to be seen. */
export class GraphFeed {
  private isVisible = true;
  private isStale = false;
  private isFetching = false;

  constructor(private readonly ports: Ports) {}

  refresh(): void {
    this.isStale = true;
    void this.catchUp();
  }

  setVisible(isVisible: boolean): void {
    this.isVisible = isVisible;
    void this.catchUp();
  }

  private async catchUp(): Promise<void> {
    if (this.isFetching) return;
    this.isFetching = true;
    while (this.isStale && this.isVisible) {
      this.isStale = false;
      this.ports.post(await this.fetch().catch((error: unknown) => status(messageOf(error), true)));
    }
    this.isFetching = false;
  }

  private async fetch(): Promise<ToInspector> {
    const { engine, monitor } = this.ports;
    const role = monitor.lastRole;
    const choice = this.ports.readModelChoice(role);
    if (choice.kind === 'none') return status('No model is selected. Run "Shardscope: Select Model".', false);
    if (choice.kind === 'invalid') return status(choice.message, true);

    const loaded = monitor.findLoaded({ role, config: choice.config });
    if (loaded) return { kind: 'snapshot', snapshot: await engine.call('inspect', { role, config: loaded.config }) };

    this.ports.post(status("Planning a step from the model's header…", false));
    const config = await this.ports.checkFiles(choice.config);
    return { kind: 'snapshot', snapshot: await engine.call('plan', { config, batch: 1 }) };
  }
}

const status = (text: string, isError: boolean): ToInspector => ({ kind: 'status', text, isError });
