import type { ZodType } from 'zod';

/** A webview's line to the extension. */
export interface Host<Incoming, Outgoing> {
  post(message: Outgoing): void;
  /** Returns the function that stops listening. */
  listen(listener: (message: Incoming) => void): () => void;
  /** What `saveState` was last given, which outlives the page while its panel is hidden. */
  loadState<State>(schema: ZodType<State>): State | undefined;
  saveState(state: unknown): void;
}

declare function acquireVsCodeApi(): {
  postMessage(message: unknown): void;
  getState(): unknown;
  setState(state: unknown): void;
};

/** Call it once in a page. Messages that do not fit `incoming` are logged and dropped. */
export function connectToHost<Incoming, Outgoing>(incoming: ZodType<Incoming>): Host<Incoming, Outgoing> {
  const api = acquireVsCodeApi();
  return {
    post: (message) => api.postMessage(message),
    listen(listener) {
      const receive = (event: MessageEvent<unknown>): void => {
        const result = incoming.safeParse(event.data);
        if (result.success) listener(result.data);
        else console.warn('Dropped a message that does not fit the protocol.', result.error.issues[0]);
      };
      window.addEventListener('message', receive);
      return () => window.removeEventListener('message', receive);
    },
    loadState: (schema) => schema.safeParse(api.getState()).data,
    saveState: (state) => api.setState(state),
  };
}
