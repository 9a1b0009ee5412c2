import * as vscode from 'vscode';

type Show = (doing: string, fraction: number) => void;

/** Runs long work under a notification with a Cancel button. Undefined if the user presses that. */
export function withProgress<Result>(
  title: string,
  work: (signal: AbortSignal, show: Show) => Promise<Result>,
): Thenable<Result | undefined> {
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  return vscode.window.withProgress(options, async (display, token) => {
    const controller = new AbortController();
    token.onCancellationRequested(() => controller.abort());
    let shown = 0;
    try {
      return await work(controller.signal, (message, fraction) => {
        display.report({ message, increment: 100 * (fraction - shown) });
        shown = fraction;
      });
    } catch (error) {
      if (controller.signal.aborted) return undefined;
      throw error;
    }
  });
}
