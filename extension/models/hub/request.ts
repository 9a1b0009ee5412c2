// Requests that outlast a passing fault. undici's own retries and time limits cannot do this: they belong to a
// dispatcher, and VS Code replaces the dispatcher of every `fetch` to apply its proxy and certificates.

import { setTimeout as delay } from 'node:timers/promises';
import { formatWait } from '../../base/text';
import { messageOf } from '../../errors/errors';
import { type NetworkFault } from '../../errors/wording/downloads';

export const patience = {
  silenceMs: 15_000,
  /** Each later pause is twice as long. */
  firstPauseMs: 500,
  /** The hub counts requests in windows of five minutes. */
  longestWaitMs: 10 * 60_000,
};

export interface RequestOptions {
  signal?: AbortSignal;
  /** Hears of trouble that does not end the work. */
  onNotice?: (notice: string) => void;
}

/** Asking again may help. The message is one sentence without its full stop. */
export class PassingFault extends Error {
  /** The attempt brought part of what was wanted. */
  madeProgress = false;

  constructor(
    readonly kind: NetworkFault['kind'],
    message: string,
    /** How long the server has asked to be left alone. */
    readonly waitMs?: number,
  ) {
    super(message);
  }

  get facts(): NetworkFault {
    return { kind: this.kind, cause: this.message, waitMs: this.waitMs };
  }
}

export interface Answer extends Pick<Response, 'ok' | 'status' | 'headers' | 'url'> {
  /** Empty unless the answer is `ok`. */
  body: AsyncIterable<Uint8Array>;
}

/** One GET. It throws a `PassingFault` for a busy server, and so does its body when the connection breaks or stalls. */
export async function request(address: string, sent: Record<string, string>, signal?: AbortSignal): Promise<Answer> {
  const { host } = new URL(address);
  const connection = new AbortController();
  const close = (): void => connection.abort();

  async function watched<Result>(step: () => Promise<Result>, failure: string): Promise<Result> {
    const timer = setTimeout(close, patience.silenceMs);
    signal?.addEventListener('abort', close);
    try {
      signal?.throwIfAborted();
      return await step();
    } catch (error) {
      signal?.throwIfAborted();
      throw connection.signal.aborted
        ? new PassingFault('silence', `${host} has sent nothing for ${formatWait(patience.silenceMs)}`)
        : new PassingFault('connection', `${host} ${failure} (${reasonOf(error)})`);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', close);
    }
  }

  async function* read(stream: ReadableStream<Uint8Array> | null): AsyncIterable<Uint8Array> {
    const reader = stream?.getReader();
    try {
      while (reader) {
        const { done, value } = await watched(() => reader.read(), 'dropped the connection');
        if (done) return;
        yield value;
      }
    } finally {
      close();
    }
  }

  const ask = (): Promise<Response> => fetch(address, { headers: sent, signal: connection.signal });
  const { ok, status, headers, url, body } = await watched(ask, 'cannot be reached');
  if (!ok) close();
  if (status === 408 || status === 429 || status >= 500) {
    throw new PassingFault('status', `${host} answered with status ${status}`, waitAskedFor(status, headers));
  }
  return { ok, status, headers, url, body: read(ok ? body : null) };
}

/** How many attempts in a row may fail. With the pauses between them, 5 span 7.5 s, and 7 span 31.5 s. */
export const attempts = { forListing: 5, forFile: 7, whenSilent: 3, whenToldToWait: 10 };

/** Repeats `attempt` after each `PassingFault`, and throws the last one when it gives up. */
export async function retrying<Result>(
  attempt: () => Promise<Result>,
  mostAttempts: number,
  { signal, onNotice }: RequestOptions,
): Promise<Result> {
  let faults: PassingFault[] = [];
  for (;;) {
    try {
      return await attempt();
    } catch (fault) {
      if (!(fault instanceof PassingFault)) throw fault;
      faults = fault.madeProgress ? [fault] : [...faults, fault];
      const pauseMs = pauseAfter(faults, mostAttempts);
      if (pauseMs === undefined) throw fault;
      onNotice?.(`${fault.message}. Trying again in ${formatWait(pauseMs)}.`);
      await delay(pauseMs, undefined, { signal }).catch(() => signal?.throwIfAborted());
    }
  }
}

/** Undefined if it is time to give up. */
function pauseAfter(faults: PassingFault[], mostAttempts: number): number | undefined {
  const unexplained = faults.filter(({ waitMs }) => waitMs === undefined).length;
  const silent = faults.filter(({ kind }) => kind === 'silence').length;
  const isSpent =
    unexplained >= mostAttempts ||
    silent >= attempts.whenSilent ||
    faults.length - unexplained >= attempts.whenToldToWait;
  const pauseMs = faults.at(-1)?.waitMs ?? patience.firstPauseMs * 2 ** (unexplained - 1);
  return isSpent || pauseMs > patience.longestWaitMs ? undefined : Math.max(pauseMs, patience.firstPauseMs);
}

/** `Retry-After` has seconds or a date. The hub's own `RateLimit` header, on every answer, reads `"api";r=0;t=52`. */
function waitAskedFor(status: number, headers: Headers): number | undefined {
  const untilReset = status === 429 ? /;\s*t=(\d+)/.exec(headers.get('ratelimit') ?? '')?.[1] : undefined;
  const asked = headers.get('retry-after') ?? untilReset ?? '';
  // The server's clock, since this machine's may be wrong.
  const now = Date.parse(headers.get('date') ?? '') || Date.now();
  const waitMs = /^\d+(\.\d+)?$/.test(asked) ? 1000 * Number(asked) : Date.parse(asked) - now;
  return Number.isNaN(waitMs) ? undefined : Math.max(0, waitMs);
}

/** `fetch` says only "fetch failed", and keeps the reason in the cause. */
const reasonOf = (error: unknown): string =>
  (error instanceof Error && error.cause !== undefined && messageOf(error.cause)) || messageOf(error);
