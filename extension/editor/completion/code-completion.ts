import * as vscode from 'vscode';
import type { Engine } from '../../client/engine-client';
import type { EngineMonitor } from '../engine-monitor';
import { Owner } from '../owner';
import type { WorkspacePrivacy } from '../workspace-privacy';
import { InlineCompletion } from './inline-completion';
import { Suggester } from './suggester';

const snoozeMinutes = [5, 15, 60];

/** Code completion in this window, and its commands. */
export class CodeCompletion extends Owner {
  readonly suggester: Suggester;

  constructor(engine: Engine, monitor: EngineMonitor, privacy: WorkspacePrivacy) {
    super();
    this.suggester = new Suggester(engine, monitor);
    this.register(new InlineCompletion(this.suggester));
    this.register(privacy.changed.listen(() => this.suggester.forget()));
  }

  async trigger(): Promise<void> {
    await vscode.commands.executeCommand('editor.action.inlineSuggest.trigger');
  }

  async snooze(): Promise<void> {
    const choices = snoozeMinutes.map((minutes) => ({ label: `${minutes} minutes`, minutes }));
    const picked = await vscode.window.showQuickPick(choices, { title: 'Snooze Code Completion' });
    if (picked) this.suggester.snoozedUntil = Date.now() + picked.minutes * 60_000;
  }
}
