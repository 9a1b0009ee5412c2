import { formatBytes } from '../base/bytes';
import type { Engine } from '../client/engine-client';
import { type ErrorData } from '../errors/catalogue';
import { dataOf } from '../errors/errors';
import type { EngineConfig } from '../protocol/options/engine-config';
import { isOverCapacity, type Snapshot, usedBytes } from '../protocol/snapshot';

export interface Fit {
  verdict: 'fits' | 'fits in part' | 'too large' | 'cannot run';
  /** What each device needs and has, or else why the model cannot run. */
  detail: ErrorData;
}

/** By a dry run, against all of each device's memory: what is in use now may be a model that this one would replace. */
export async function fitOf(engine: Engine, config: EngineConfig, signal?: AbortSignal): Promise<Fit> {
  const plan = (tried: EngineConfig): Promise<Snapshot> =>
    engine.call('dryRun', { config: tried, batch: 1, keepGoing: true }, { signal });
  try {
    const whole = await plan(config);
    if (config.memory || !whole.devices.some(isOverCapacity)) return judge(whole);
    // With budgets the engine gives things up, as it would for a load. A CPU has no host to leave layers to.
    const present = await engine.call('devices', { listed: config.devices }, { signal });
    const cards = present.flatMap(({ name, kind, aliases = [] }) => (kind === 'cpu' ? [] : [name, ...aliases]));
    const memory = whole.devices.flatMap(({ name, capacityBytes }) => (cards.includes(name) && capacityBytes) || []);
    return judge(memory.length === whole.devices.length ? await plan({ ...config, memory }) : whole);
  } catch (error) {
    signal?.throwIfAborted();
    return { verdict: 'cannot run', detail: dataOf(error) };
  }
}

function judge({ devices, failure, fitsWith }: Snapshot): Fit {
  const needs = devices.map((device) => {
    const has = device.capacityBytes ? ` of ${formatBytes(device.capacityBytes)}` : '';
    return `${device.name} needs ${formatBytes(usedBytes(device))}${has}`;
  });
  const text = `${needs.join('; ')}.`;
  const fit = (verdict: Fit['verdict'], text: string): Fit => ({ verdict, detail: { code: 'worded', text } });
  if (devices.some(isOverCapacity)) return fit('too large', text);
  if (failure) return fit('cannot run', failure.message);
  return fitsWith ? fit('fits in part', `With ${fitsWith}, ${text}`) : fit('fits', text);
}
