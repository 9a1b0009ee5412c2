import * as vscode from 'vscode';
import { DisposableStore } from '../../base/disposable';
import { commandId } from '../commands';

/**
 * The requests of other extensions that are being answered. Before 1.127, VS Code does not pass on a cancellation
 * once a request has begun, so the status bar lets the user stop them.
 */
export class Requests extends DisposableStore {
  private readonly running = new Set<AbortController>();
  private readonly item = this.register(
    vscode.window.createStatusBarItem('shardscope.stop', vscode.StatusBarAlignment.Right),
  );

  constructor() {
    super();
    this.item.name = 'Shardscope Requests';
    this.item.text = '$(debug-stop) Stop Model';
    this.item.tooltip = 'Shardscope is answering another extension. Click to stop it.';
    this.item.command = commandId('stopOtherRequests');
  }

  /** Rejects if the user stops it, so that its caller does not take half an answer for a whole one. */
  async run<Result>(token: vscode.CancellationToken, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const stop = new AbortController();
    this.running.add(stop);
    this.item.show();
    try {
      const result = await withSignal(token, work, stop);
      if (!token.isCancellationRequested) stop.signal.throwIfAborted();
      return result;
    } finally {
      this.running.delete(stop);
      if (this.running.size === 0) this.item.hide();
    }
  }

  stopAll(): void {
    for (const stop of this.running) stop.abort(new vscode.CancellationError());
  }
}

export async function withSignal<Result>(
  token: vscode.CancellationToken,
  work: (signal: AbortSignal) => Promise<Result>,
  controller = new AbortController(),
): Promise<Result> {
  const cancel = (): void => controller.abort(new vscode.CancellationError());
  const listener = token.onCancellationRequested(cancel);
  if (token.isCancellationRequested) cancel();
  try {
    return await work(controller.signal);
  } finally {
    listener.dispose();
  }
}
