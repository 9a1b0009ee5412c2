import * as vscode from 'vscode';
import { describeFetch, type FetchOptions } from '../../models/fetch-files';
import { withoutLinks } from '../ui/notification-text';

/** Shows a download in a notification. Undefined if the user cancels it there. */
export function withFetchProgress<Result>(
  fetch: (options: Pick<FetchOptions, 'signal' | 'onProgress'>) => Promise<Result>,
): Thenable<Result | undefined> {
  const options = { location: vscode.ProgressLocation.Notification, cancellable: true };
  return vscode.window.withProgress(options, async (display, cancellation) => {
    const stop = new AbortController();
    cancellation.onCancellationRequested(() => stop.abort());
    let shown = { text: 'Waiting for the server, or for another window that fetches the same…', fraction: 0 };
    display.report({ message: shown.text });
    try {
      return await fetch({
        signal: stop.signal,
        onProgress(progress) {
          const next = describeFetch(progress);
          if (next.text === shown.text) return;
          display.report({ message: withoutLinks(next.text), increment: 100 * (next.fraction - shown.fraction) });
          shown = next;
        },
      });
    } catch (error) {
      if (stop.signal.aborted) return undefined;
      throw error;
    }
  });
}
