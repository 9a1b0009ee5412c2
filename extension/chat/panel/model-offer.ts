import { Emitter } from '../../base/emitter';
import type { LocalModel } from '../../models/local-models';
import type { ChatSetup } from '../../protocol/chat-view';

interface Ports {
  findModels(): Promise<Pick<LocalModel, 'path' | 'name' | 'canChat' | 'drafts'>[]>;
  hasChosenModel(): boolean;
  selectModel(path: string): Promise<void>;
  isDismissed(): boolean;
  writeDismissed(): PromiseLike<void>;
}

/** What the panel proposes to a user who has chosen no model: one that is on the machine, or else the starter. */
export class ModelOffer {
  readonly changed = new Emitter();
  private found: { path: string; name: string }[] | undefined;

  constructor(private readonly ports: Ports) {}

  /** Undefined until the search ends, so that no button changes under the pointer. */
  get state(): Extract<ChatSetup, { kind: 'offer' }> | undefined {
    return this.found && this.isWanted ? { kind: 'offer', found: this.found.map(({ name }) => name) } : undefined;
  }

  /** Never rejects: the starter can be had however the search went. */
  async search(): Promise<void> {
    const models = this.isWanted ? await this.ports.findModels().catch(() => []) : undefined;
    this.found = models?.filter(({ canChat, drafts }) => canChat && drafts !== 'only');
    this.changed.emit();
  }

  async useFound(): Promise<void> {
    if (this.found?.[0]) await this.ports.selectModel(this.found[0].path);
  }

  async dismiss(): Promise<void> {
    await this.ports.writeDismissed();
    this.changed.emit();
  }

  private get isWanted(): boolean {
    return !this.ports.hasChosenModel() && !this.ports.isDismissed();
  }
}
