import * as vscode from 'vscode';
import { Emitter } from '../../base/emitter';

const choices = [5, 15, 60].map((minutes) => ({ label: `${minutes} minutes`, minutes }));

/** A break from suggestions, in this window, that ends by itself. */
export class Snooze {
  readonly changed = new Emitter();
  until: Date | undefined;
  private timer: NodeJS.Timeout | undefined;

  async toggle(): Promise<void> {
    const picked = this.until
      ? undefined
      : await vscode.window.showQuickPick(choices, { title: 'Snooze Code Completion' });
    this.set(picked && new Date(Date.now() + picked.minutes * 60_000));
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  private set(until: Date | undefined): void {
    clearTimeout(this.timer);
    this.until = until;
    if (until) this.timer = setTimeout(() => this.set(undefined), until.getTime() - Date.now());
    this.changed.emit();
  }
}
