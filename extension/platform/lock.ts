import { setTimeout as delay } from 'node:timers/promises';
import { lock } from 'proper-lockfile';
import { codeOf } from '../errors/errors';

const pollMs = 200;

// The library would end the process on this signal. Node ignores it, so that a write past a size limit merely fails.
process.on('SIGXFSZ', () => undefined);

/**
 * Runs `work` while no other process does so for the same `path`, which need not exist. The lock of a process that is
 * killed or suspended lapses after 10 s. So it only saves work: files stay sound because they are replaced whole.
 */
export async function withLock<Result>(
  path: string,
  work: () => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  const options = {
    lockfilePath: `${path}.locked`,
    realpath: false,
    stale: 10_000,
    update: 1000,
    onCompromised: () => undefined,
  };
  for (;;) {
    // The library's own retries cannot be cancelled, and repeat any failure.
    const release = await lock(path, options).catch((error: unknown) => {
      if (codeOf(error) !== 'ELOCKED') throw error;
    });
    if (release) return work().finally(() => release().catch(() => undefined));
    await delay(pollMs, undefined, { signal });
  }
}
