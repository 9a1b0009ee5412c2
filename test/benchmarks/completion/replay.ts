import { setTimeout as delay } from 'node:timers/promises';
import { indentOf } from '../../../extension/completion/place';
import type { Assistant } from './assistant';
import type { Burst, Site } from './sites';

export interface Wait {
  milliseconds: number;
  isHit: boolean;
}

/** From putting the cursor somewhere to the first key. */
const settlingMs = 1000;

/** How long the last key of each burst waits for its answer. The typist waits too, so that every one gets one. */
export async function replay(assistant: Assistant, site: Site, bursts: Burst[]): Promise<Wait[]> {
  const waits: Wait[] = [];
  await assistant.arrive(site.cursorAfter(indentOf(site.lines[0] ?? '')));
  await delay(settlingMs);
  let overtake = new AbortController();
  for (const burst of bursts) {
    for (const key of burst) {
      const cursor = site.cursorAfter(key.typed);
      await delay(key.gapMs);
      overtake.abort();
      overtake = new AbortController();
      const startTime = performance.now();
      const reply = assistant.suggest(cursor, overtake.signal);
      if (key !== burst.at(-1)) reply.catch(() => undefined);
      else waits.push({ isHit: (await reply).isHit, milliseconds: performance.now() - startTime });
    }
  }
  await assistant.leave();
  return waits;
}
