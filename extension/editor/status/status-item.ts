import * as vscode from 'vscode';
import type { ModelInfo, Role } from '../../protocol/engine-api';
import { commandId } from '../commands';
import type { EngineMonitor } from '../engine-monitor';
import { Owner } from '../owner';
import { isCompletionEnabled } from '../completion/settings';
import { readModelChoice } from '../settings';
import type { CodeCompletion } from '../completion/code-completion';
import { statusOf, type Status } from './status';

export class StatusItem extends Owner {
  private readonly item = this.register(
    vscode.window.createStatusBarItem('shardscope.status', vscode.StatusBarAlignment.Right),
  );

  constructor(
    private readonly monitor: EngineMonitor,
    private readonly completion: CodeCompletion,
  ) {
    super();
    this.item.name = 'Shardscope';
    this.item.command = commandId('showMenu');
    this.register(monitor.changed.listen(() => this.update()));
    this.register(completion.suggester.changed.listen(() => this.update()));
    this.update();
    this.item.show();
  }

  get status(): Status {
    const { lastRole, state } = this.monitor;
    return statusOf({
      choice: readModelChoice(lastRole),
      model: this.loadedModel(lastRole),
      engine: state,
      completion: {
        isEnabled: isCompletionEnabled(vscode.window.activeTextEditor?.document),
        reason: this.completion.suggester.reason,
        model: this.loadedModel('completion'),
      },
    });
  }

  private loadedModel(role: Role): ModelInfo | undefined {
    const choice = readModelChoice(role);
    return choice.kind === 'chosen' ? this.monitor.findLoaded({ role, config: choice.config })?.model : undefined;
  }

  private update(): void {
    const { icon, text, details, isProblem } = this.status;
    this.item.text = `$(${icon}) ${text}`;
    this.item.tooltip = details.join('\n');
    this.item.backgroundColor = isProblem ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    this.item.accessibilityInformation = { label: `Shardscope. ${details.join(' ')}` };
  }
}
