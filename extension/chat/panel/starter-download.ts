import { Emitter } from '../../base/emitter';
import { explain } from '../../errors/errors';
import { type Front } from '../../errors/front';
import { describeFetch, type FetchOptions, type FetchProgress } from '../../models/fetch-files';
import type { StarterModel } from '../../models/starter';
import type { ChatSetup } from '../../protocol/chat-view';

interface Ports {
  fetchStarterModel(options: FetchOptions): Promise<StarterModel>;
  selectModel(path: string): Promise<void>;
}

/** Fetches the starter model and makes it the selected one. */
export class StarterDownload {
  readonly changed = new Emitter();
  readonly fetched = new Emitter<[announcement: string]>();
  state: Extract<ChatSetup, { kind: 'downloading' | 'downloadFailed' }> | undefined;
  private running: AbortController | undefined;

  constructor(
    private readonly ports: Ports,
    private readonly front: Front,
  ) {}

  async start(): Promise<void> {
    if (this.running) return;
    const { signal } = (this.running = new AbortController());
    this.show({ kind: 'downloading', text: 'Looking for the starter model…', fraction: 0 });
    try {
      const onProgress = (progress: FetchProgress): void =>
        this.show({ kind: 'downloading', ...describeFetch(progress) });
      const starter = await this.ports.fetchStarterModel({ signal, onProgress });
      this.fetched.emit(describeStarter(starter));
      await this.ports.selectModel(starter.path);
      this.show(undefined);
    } catch (error) {
      this.show(signal.aborted ? undefined : { kind: 'downloadFailed', text: explain(error, this.front) });
    } finally {
      this.running = undefined;
    }
  }

  cancel(): void {
    this.running?.abort();
  }

  forgetFailure(): void {
    if (!this.running) this.show(undefined);
  }

  private show(state: StarterDownload['state']): void {
    // Progress comes for every few kilobytes, far more often than its text changes.
    if (state?.text === this.state?.text) return;
    this.state = state;
    this.changed.emit();
  }
}

function describeStarter({ repository, canFillIn, passedOver }: StarterModel): string {
  const reasons = [...new Set(passedOver.map(({ reason }) => reason))].map((reason) => {
    const names = passedOver.filter((other) => other.reason === reason).map((other) => other.repository);
    return `Passed over ${new Intl.ListFormat('en').format(names)}: ${reason}.`;
  });
  return [
    `The starter model is ${repository}.`,
    canFillIn
      ? 'It is small, and both chats and completes code.'
      : 'It has no fill-in tokens, so code completion sees only the text before the cursor.',
    ...reasons,
  ].join('\n');
}
