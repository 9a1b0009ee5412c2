import { setTimeout as delay } from 'node:timers/promises';

const patienceMs = 60_000;

/** Repeats `attempt` until it stops throwing. */
export async function eventually<Result>(attempt: () => Result | Promise<Result>): Promise<Result> {
  for (const deadline = Date.now() + patienceMs; ; await delay(100)) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
