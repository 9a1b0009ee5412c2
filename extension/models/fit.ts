import { formatBytes } from '../base/bytes';
import type { Engine } from '../client/engine-client';
import { messageOf } from '../errors/errors';
import type { EngineConfig } from '../protocol/options/engine-config';
import { isOverCapacity, usedBytes, type Snapshot } from '../protocol/snapshot';

export interface Fit {
  verdict: 'fits' | 'fits in part' | 'too large' | 'cannot run';
  /** What each device needs and has, or else why the model cannot run. */
  detail: string;
}

/** By a dry run, against all of each device's memory: what is in use now may be a model that this one would replace. */
export async function fitOf(engine: Engine, config: EngineConfig, signal?: AbortSignal): Promise<Fit> {
  const plan = (tried: EngineConfig): Promise<Snapshot> =>
    engine.call('plan', { config: tried, batch: 1, keepGoing: true }, { signal });
  try {
    const whole = await plan(config);
    // With budgets the engine gives things up, as it would for a load. A CPU has no host to leave layers to.
    const memory = whole.devices.flatMap(({ name, capacityBytes }) =>
      name.startsWith('CPU') ? [] : (capacityBytes ?? []),
    );
    const mayConcede = !config.memory && whole.devices.some(isOverCapacity) && memory.length === whole.devices.length;
    return judge(mayConcede ? await plan({ ...config, memory }) : whole);
  } catch (error) {
    signal?.throwIfAborted();
    return { verdict: 'cannot run', detail: messageOf(error) };
  }
}

function judge({ devices, failure, fitsWith }: Snapshot): Fit {
  const needs = devices.map((device) => {
    const has = device.capacityBytes ? ` of ${formatBytes(device.capacityBytes)}` : '';
    return `${device.name} needs ${formatBytes(usedBytes(device))}${has}`;
  });
  const detail = `${needs.join('; ')}.`;
  if (devices.some(isOverCapacity)) return { verdict: 'too large', detail };
  if (failure) return { verdict: 'cannot run', detail: failure.message };
  return fitsWith ? { verdict: 'fits in part', detail: `With ${fitsWith}, ${detail}` } : { verdict: 'fits', detail };
}
