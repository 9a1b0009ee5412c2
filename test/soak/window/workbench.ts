import { ChatHistory } from '../../../extension/chat/history';
import { ChatSession } from '../../../extension/chat/session';
import { textOf } from '../../../extension/chat/turn';
import { type Engine, EngineClient } from '../../../extension/client/engine-client';
import { EngineMonitor } from '../../../extension/client/engine-monitor';
import { Suggester } from '../../../extension/editor/completion/suggester';
import { EngineSource } from '../../../extension/editor/inspector/engine-source';
import { editorFront, inWords } from '../../../extension/editor/ui/wording';
import { messageOf } from '../../../extension/errors/errors';
import { checkFiles } from '../../../extension/models/check-files';
import { Tally } from '../tally';
import type { Outcome, Workspace } from './messages';

/** The product's, but for times that suit a test. */
const supervision = { backOffMs: 20, memoryMs: 2000, silenceMs: 5000 };

/** The parts of the extension that need no editor, wired as `extension/main.ts` wires them. */
export class Workbench {
  readonly settings = { setup: 0, maxTokens: 1 };
  readonly engine: Engine;
  readonly monitor: EngineMonitor;
  readonly session: ChatSession;
  readonly history: ChatHistory;
  readonly suggester: Suggester;
  readonly inspector: EngineSource;
  private failures: string[] = [];
  private requests = new Tally();
  private enginePid: number | undefined;

  constructor(private readonly workspace: Workspace) {
    const client = new EngineClient(workspace.location, supervision);
    const engine = (this.engine = this.observed(client));
    const monitor = (this.monitor = new EngineMonitor(engine, checkFiles));
    client.on('started', ({ pid }) => (this.enginePid = pid));
    client.on('stopped', (error) => monitor.noteStopped(error));
    monitor.failed.listen((error) => this.failures.push(inWords(error)));

    const readModelChoice = () => ({ kind: 'chosen', config: this.config }) as const;
    const readChatSettings = () => ({ settings: { temperature: 0, maxTokens: this.settings.maxTokens } });
    const findExcluded = async () => [];
    this.session = new ChatSession(engine, monitor, { readModelChoice, readChatSettings }, findExcluded, editorFront);
    this.history = new ChatHistory(workspace.conversations, this.session, {
      readLastOpen: () => workspace.lastOpen,
      writeLastOpen: () => undefined,
      // This user deletes what they chose to, but never leaves messages that are not saved.
      confirm: async (_question, _detail, action) => action === 'Delete',
      choose: async () => undefined,
      findExcluded,
      saveMarkdown: async () => undefined,
    });
    this.suggester = new Suggester(engine, monitor);
    this.inspector = new EngineSource({ engine, monitor, checkFiles, readModelChoice });
  }

  get config() {
    return this.workspace.setups[this.settings.setup];
  }

  async takeOutcome(): Promise<Outcome> {
    await this.history.flush();
    const outcome = { failures: this.failures, requests: this.requests.counts, enginePid: this.enginePid };
    const { openId: id, saveFailure } = this.history;
    [this.failures, this.requests] = [[], new Tally()];
    if (saveFailure) return { ...outcome, failures: [...outcome.failures, saveFailure] };
    const messages = this.session.turns.map(({ question, reply }) => ({ question, reply: textOf(reply) }));
    return { ...outcome, saved: id === undefined ? undefined : { id, messages } };
  }

  /** Sees also the failures that the product keeps quiet about, such as those of reading ahead. */
  private observed(client: EngineClient): Engine {
    return {
      call: async (method, params, options) => {
        try {
          const result = await client.call(method, params, options);
          this.requests.add(options?.signal?.aborted ? 'cancelled' : method);
          return result;
        } catch (error) {
          if (options?.signal?.aborted) this.requests.add('cancelled');
          else this.failures.push(messageOf(error));
          throw error;
        }
      },
    };
  }
}
