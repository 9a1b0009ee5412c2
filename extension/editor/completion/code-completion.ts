import * as vscode from 'vscode';
import { DisposableStore } from '../../base/disposable';
import type { Engine } from '../../client/engine-client';
import type { EngineMonitor } from '../../client/engine-monitor';
import { fallbackNotice } from '../../completion/prompt';
import type { ModelInfo } from '../../protocol/engine-api';
import { runCommand } from '../commands';
import { withoutLinks } from '../ui/notification-text';
import type { WorkspacePrivacy } from '../workspace-privacy';
import { InlineCompletion } from './inline-completion';
import { CompletionSettings } from './settings';
import { Snooze } from './snooze';
import { Suggester } from './suggester';
import { Trail } from './trail';

const toldKey = 'completion.modelsWithoutFillIn';

/** Code completion in this window. */
export class CodeCompletion extends DisposableStore {
  readonly suggester: Suggester;
  readonly settings = this.register(new CompletionSettings());
  readonly snooze = this.register(new Snooze());

  constructor(
    engine: Engine,
    monitor: EngineMonitor,
    privacy: WorkspacePrivacy,
    private readonly memory: vscode.Memento,
  ) {
    super();
    const suggester = (this.suggester = new Suggester(engine, monitor));
    const { settings } = this;
    const trail = this.register(new Trail(suggester.ring, privacy, settings));
    this.register(new InlineCompletion({ suggester, settings, privacy, trail, snooze: this.snooze }));
    this.register({ dispose: () => suggester.reset() });
    this.register(
      monitor.loaded.listen((role, model) => {
        if (role !== 'completion') return;
        trail.offerVisible();
        void this.tellOfFallbackOnce(model);
      }),
    );
  }

  async trigger(): Promise<void> {
    await vscode.commands.executeCommand('editor.action.inlineSuggest.trigger');
  }

  private async tellOfFallbackOnce(model: ModelInfo): Promise<void> {
    const notice = fallbackNotice(model);
    const told = this.memory.get<string[]>(toldKey, []);
    if (!notice || told.includes(model.name)) return;
    await this.memory.update(toldKey, [...told, model.name]);
    const message = withoutLinks(`${notice} A code model suggests better.`);
    if (await vscode.window.showInformationMessage(message, 'Select One for Completion…')) {
      await runCommand('selectCompletionModel');
    }
  }
}
