import { setTimeout as delay } from 'node:timers/promises';
import type { Engine } from '../../client/engine-client';
import { complete, type Source } from '../../completion/complete';
import type { EngineConfig } from '../../protocol/engine-config';
import type { EngineMonitor } from '../engine-monitor';
import { Topic } from '../topic';

export interface SuggestionRequest {
  config: EngineConfig;
  /** Called only once the typing has paused. */
  readSource(): Source;
  /** The user asked for a suggestion, and should not wait for a pause. */
  isInvoked: boolean;
  signal: AbortSignal;
}

const pauseMs = 150;

/** Turns keystrokes into at most one completion at a time, and remembers why the latest was empty. */
export class Suggester {
  readonly changed = new Topic();
  reason: string | null = null;
  snoozedUntil = 0;
  private latest: AbortController | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly monitor: EngineMonitor,
  ) {}

  /** Never rejects: the monitor shows a failure in the status item, where it does not interrupt the typing. */
  async suggest(request: SuggestionRequest): Promise<string> {
    if (!request.isInvoked && Date.now() < this.snoozedUntil) return '';
    this.latest?.abort();
    this.latest = new AbortController();
    const signal = AbortSignal.any([request.signal, this.latest.signal]);
    try {
      if (!request.isInvoked) await delay(pauseMs, undefined, { signal });
      const source = request.readSource();
      // Without the signal, since the next keystroke needs the same model.
      const { config } = await this.monitor.load({ role: 'completion', config: request.config });
      signal.throwIfAborted();
      const { text, reason } = await this.monitor.generating('completion', signal, () =>
        complete(this.engine, config, source, { signal }),
      );
      signal.throwIfAborted();
      this.explain(reason);
      return text;
    } catch {
      return '';
    }
  }

  /** The reason was about another file. */
  forget(): void {
    this.explain(null);
  }

  private explain(reason: string | null): void {
    this.reason = reason;
    this.changed.emit();
  }
}
