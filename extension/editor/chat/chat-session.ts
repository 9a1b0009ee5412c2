import { Conversation, describeFailure } from '../../chat/conversation';
import type { Engine } from '../../client/engine-client';
import type { ChatActivity, ChatState, ToChat } from '../../protocol/chat-view';
import type { Progress } from '../../protocol/engine-api';
import type { EngineConfig } from '../../protocol/engine-config';
import type { EngineMonitor } from '../engine-monitor';
import type { ModelChoice } from '../model-choice';
import { Topic } from '../topic';
import { viewOfTurn } from './turn-view';

/** Takes questions to the model. A question waits until a model has loaded, so none is lost to the set-up. */
export class ChatSession {
  readonly changed = new Topic();
  /** A change too frequent, or too brief, to post the whole state for. */
  readonly message = new Topic<[ToChat]>();

  /** Why the model did not load for the waiting question. */
  loadFailure: string | undefined;
  private conversation: Conversation;
  private waiting: string | null = null;
  private activity: ChatActivity | null = null;
  private job: { stop: AbortController; done: Promise<void> } | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly monitor: EngineMonitor,
    private readonly readModelChoice: () => ModelChoice,
    private readonly readTemperature: () => number | undefined,
  ) {
    this.conversation = new Conversation(engine);
  }

  get state(): Pick<ChatState, 'turns' | 'waiting' | 'activity'> {
    return { turns: this.conversation.turns.map(viewOfTurn), waiting: this.waiting, activity: this.activity };
  }

  ask(question: string): void {
    if (this.job || this.waiting !== null) this.message.emit({ kind: 'draft', text: question });
    else this.waiting = question;
    this.proceed();
  }

  /** Asks the waiting question again, or else the last one. */
  retry(): void {
    if (this.job) return;
    if (this.waiting === null) {
      this.waiting = this.conversation.turns.at(-1)?.question ?? null;
      this.conversation = new Conversation(this.engine, this.conversation.turns.slice(0, -1));
    }
    this.proceed();
  }

  /** Goes on with the waiting question, if there is one and the settings name a model. */
  proceed(): void {
    const choice = this.readModelChoice();
    this.loadFailure = undefined;
    if (!this.job && this.waiting !== null && choice.kind === 'chosen') {
      const stop = new AbortController();
      const done = this.answer(this.waiting, choice.config, stop.signal).finally(() => {
        this.job = undefined;
        this.show(null);
      });
      this.job = { stop, done };
    }
    this.changed.emit();
  }

  /** Ends the reply where it is. A question that has not been asked goes back to the message box. */
  async stop(): Promise<void> {
    if (this.waiting !== null) this.message.emit({ kind: 'draft', text: this.waiting });
    this.waiting = null;
    this.loadFailure = undefined;
    this.job?.stop.abort();
    this.changed.emit();
    await this.job?.done;
  }

  async clear(): Promise<void> {
    await this.stop();
    this.conversation = new Conversation(this.engine);
    this.changed.emit();
  }

  private async answer(question: string, asked: EngineConfig, signal: AbortSignal): Promise<void> {
    const options = { signal, onProgress: (progress: Progress) => this.report(progress) };
    this.show({ kind: 'loading', fraction: 0 });
    const loaded = await this.monitor.load({ role: 'chat', config: asked }, options).catch((error: unknown) => {
      if (!signal.aborted) this.loadFailure = describeFailure(error);
    });
    if (!loaded || signal.aborted) return;

    this.waiting = null;
    const reply = this.monitor.generating('chat', signal, () =>
      this.conversation.send(question, { config: loaded.config, temperature: this.readTemperature(), ...options }),
    );
    this.show({ kind: 'reading', fraction: 0 });
    // The turn itself records a failure.
    await reply.catch(() => undefined);
  }

  private report(progress: Progress): void {
    if (progress.kind === 'text') {
      this.activity = { kind: 'writing' };
      this.message.emit(progress);
    } else if (progress.kind !== 'measuring') {
      const fraction = progress.kind === 'loading' ? progress.fraction : progress.done / Math.max(1, progress.total);
      const activity = (this.activity = { kind: progress.kind, fraction });
      this.message.emit({ kind: 'activity', activity });
    }
  }

  private show(activity: ChatActivity | null): void {
    this.activity = activity;
    this.changed.emit();
  }
}
