import type { Engine } from '../client/engine-client';
import { formatBytes } from '../protocol/bytes';
import type { EngineConfig } from '../protocol/engine-config';
import { messageOf } from '../protocol/errors';

export interface Fit {
  verdict: 'fits' | 'too large' | 'cannot run';
  /** What each device needs and has, or else why the model cannot run. */
  detail: string;
}

/** By a dry run, against all of each device's memory: what is in use now may be a model that this one would replace. */
export async function fitOf(engine: Engine, config: EngineConfig, signal?: AbortSignal): Promise<Fit> {
  try {
    const { devices, failure } = await engine.call('plan', { config, batch: 1, keepGoing: true }, { signal });
    const needs = devices.map(({ name, weightBytes, cacheBytes, computeBytes, capacityBytes = Infinity }) => {
      const bytes = weightBytes + cacheBytes + computeBytes;
      const has = capacityBytes < Infinity ? ` of ${formatBytes(capacityBytes)}` : '';
      return { isOver: bytes > capacityBytes, text: `${name} needs ${formatBytes(bytes)}${has}` };
    });
    const detail = `${needs.map(({ text }) => text).join('; ')}.`;
    if (needs.some(({ isOver }) => isOver)) return { verdict: 'too large', detail };
    return failure ? { verdict: 'cannot run', detail: failure.message } : { verdict: 'fits', detail };
  } catch (error) {
    signal?.throwIfAborted();
    return { verdict: 'cannot run', detail: messageOf(error) };
  }
}
