import { setTimeout as delay } from 'node:timers/promises';

/** What takes longer has hung. The slowest that is sound, a stalled engine's end, takes a tenth of it. */
const deadlineMs = 60_000;

const hang = (what: string) => new Error(`A hang: it has waited ${deadlineMs / 1000} s for ${what}.`);

export async function withinDeadline<Result>(what: string, work: Promise<Result>): Promise<Result> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => (timer = setTimeout(() => reject(hang(what)), deadlineMs)));
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}

/** The first truthy value that `look` gives. */
export async function waitFor<Value>(what: string, look: () => Value | Promise<Value>): Promise<NonNullable<Value>> {
  const deadline = performance.now() + deadlineMs;
  for (; performance.now() < deadline; await delay(10)) {
    const value = await look();
    if (value) return value;
  }
  throw hang(what);
}
