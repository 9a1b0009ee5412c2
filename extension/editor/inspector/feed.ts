import { InputError, messageOf } from '../../protocol/errors';
import type { ExportFormat, FromInspector, Task, ToInspector } from '../../protocol/inspector-view';
import type { Snapshot } from '../../protocol/snapshot';
import { readSnapshotFile, type ReadableFile } from './snapshot-file';
import type { Measurement, Source } from './source';

export type FileFormat = ExportFormat | 'snapshot';

/** Each asks the user for a file, and does nothing if they cancel. */
export interface FileDialogs {
  openSnapshot(): Promise<ReadableFile | undefined>;
  save(format: FileFormat, model: string, text: string): Promise<void>;
}

/** Answers one inspector page. A snapshot is large, so it is fetched one at a time and only to be seen. */
export class InspectorFeed {
  private shown: Snapshot | undefined;
  private isVisible = true;
  private isStale = false;
  private isFetching = false;
  private readonly closing = new AbortController();

  constructor(
    private readonly source: Source,
    private readonly dialogs: FileDialogs,
    private readonly send: (message: ToInspector) => void,
  ) {}

  receive(message: FromInspector): void {
    switch (message.kind) {
      case 'chooseStep':
      case 'choosePlan':
        this.source.choose?.(message);
        return this.refresh();
      case 'ready':
      case 'refresh':
        return this.refresh();
      case 'profile':
      case 'values':
      case 'verify':
        return void this.perform(message.kind, (shown) => this.measure(message, shown));
      case 'compare':
        return void this.perform('compare', () => this.compare());
      case 'save':
        return void this.perform('save', (shown) => this.dialogs.save('snapshot', shown.model, JSON.stringify(shown)));
      case 'export':
        return void this.perform('export', ({ model }) => this.dialogs.save(message.format, model, message.text));
    }
  }

  refresh(): void {
    this.isStale = true;
    void this.catchUp();
  }

  setVisible(isVisible: boolean): void {
    this.isVisible = isVisible;
    void this.catchUp();
  }

  dispose(): void {
    this.isVisible = false;
    this.closing.abort();
  }

  private async catchUp(): Promise<void> {
    if (this.isFetching) return;
    this.isFetching = true;
    while (this.isStale && this.isVisible) {
      this.isStale = false;
      this.post({ kind: 'subject', subject: this.source.subject });
      this.post(await this.fetch().catch((error: unknown) => status(messageOf(error), true)));
    }
    this.isFetching = false;
  }

  private async fetch(): Promise<ToInspector> {
    const result = await this.source.fetch((text) => this.post(status(text, false)));
    return typeof result === 'string' ? status(result, false) : { kind: 'snapshot', snapshot: (this.shown = result) };
  }

  private async perform(task: Task, work: (shown: Snapshot) => Promise<void>): Promise<void> {
    try {
      if (!this.shown) throw new InputError('There is no snapshot yet.');
      await work(this.shown);
      this.post({ kind: 'done', task });
    } catch (error) {
      this.post({ kind: 'done', task, error: messageOf(error) });
    }
  }

  private async measure(measurement: Measurement, shown: Snapshot): Promise<void> {
    if (!this.source.measure) throw new InputError('Only the running model can be measured. Show its compute graph.');
    const result = await this.source.measure(measurement, shown, this.closing.signal);
    // Node ids hold only within one snapshot. A verdict is about the model, and worth having without its node.
    if (this.shown === shown && !this.isFetching) this.post(result);
    else if (result.kind === 'verdict') this.post({ kind: 'verdict', verdict: result.verdict });
    else throw new InputError('The snapshot was replaced in the meantime. Try again.');
  }

  private async compare(): Promise<void> {
    const file = await this.dialogs.openSnapshot();
    if (file) this.post({ kind: 'comparison', name: file.name, snapshot: await readSnapshotFile(file) });
  }

  private post(message: ToInspector): void {
    if (!this.closing.signal.aborted) this.send(message);
  }
}

const status = (text: string, isError: boolean): ToInspector => ({ kind: 'status', text, isError });
