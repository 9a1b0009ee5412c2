import { formatBytes } from '../base/bytes';
import type { Engine } from '../client/engine-client';
import { type ErrorData } from '../errors/catalogue';
import { dataOf } from '../errors/errors';
import type { EngineConfig } from '../protocol/options/engine-config';
import { describePlacement, type PlacementReport } from '../protocol/placement';
import { usedBytes } from '../protocol/snapshot';

export interface Fit {
  verdict: 'fits' | 'fits in part' | 'too large' | 'cannot run';
  /** How it would be placed, or else why it cannot be. */
  detail: ErrorData;
}

const lacksOfMemory: ErrorData['code'][] = ['doesNotFit', 'modelBeyondHost', 'contextBeyondHost'];

/** Against all of each device's memory: what is in use now may be a model that this one would replace. */
export async function fitOf(engine: Engine, config: EngineConfig, signal?: AbortSignal): Promise<Fit> {
  try {
    return fitOfPlacement(await engine.call('place', { config, assumesIdle: true }, { signal }));
  } catch (error) {
    signal?.throwIfAborted();
    const detail = dataOf(error);
    return { verdict: lacksOfMemory.includes(detail.code) ? 'too large' : 'cannot run', detail };
  }
}

export function fitOfPlacement(placement: PlacementReport): Fit {
  const needs = placement.devices
    .filter((device) => usedBytes(device) > 0)
    .map((device) => `${device.name} needs ${formatBytes(usedBytes(device))} of ${formatBytes(device.capacityBytes)}`);
  const givenUp = placement.fitsWith ? [`It fits with ${placement.fitsWith}.`] : [];
  const text = [`${needs.join('; ')}.`, ...givenUp, ...describePlacement(placement)].join(' ');
  return { verdict: placement.fitsWith ? 'fits in part' : 'fits', detail: { code: 'worded', text } };
}
