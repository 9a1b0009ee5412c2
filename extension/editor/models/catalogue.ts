import type { Disposable } from '../../base/disposable';
import { Emitter } from '../../base/emitter';
import type { Engine } from '../../client/engine-client';
import { fitOf, type Fit } from '../../models/fit';
import type { Inventory, LocalModel } from '../../models/local-models';
import type { EngineConfig } from '../../protocol/options/engine-config';

interface Ports {
  findModels(): Promise<Inventory>;
  /** Not the shared one, since an odd file can end the engine that plans it. */
  startEngine(): Engine & Disposable;
  /** Undefined if the settings are invalid. */
  configFor(model: string): EngineConfig | undefined;
}

/** The models on this machine, and then, one by one, whether each fits. */
export class Catalogue {
  readonly changed = new Emitter();
  readonly judged = new Emitter<[LocalModel]>();
  inventory: Inventory | undefined;
  readonly fits = new Map<string, Fit>();
  private running = new AbortController();

  constructor(private readonly ports: Ports) {}

  /** Takes the place of a refresh that is running. */
  async refresh(): Promise<void> {
    this.stop();
    const { signal } = (this.running = new AbortController());
    const engine = this.ports.startEngine();
    try {
      const inventory = await this.ports.findModels();
      signal.throwIfAborted();
      this.inventory = inventory;
      this.fits.clear();
      this.changed.emit();
      for (const model of inventory.models) {
        const { path, drafts } = model;
        const config = drafts === 'only' ? undefined : this.ports.configFor(path);
        const fit = config && (await fitOf(engine, config, signal));
        signal.throwIfAborted();
        if (fit) this.fits.set(path, fit);
        this.judged.emit(model);
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      engine.dispose();
    }
  }

  stop(): void {
    this.running.abort();
  }

  dispose(): void {
    this.stop();
  }
}
