import { stat } from 'node:fs/promises';
import type { EngineConfig } from '../../../protocol/options/engine-config';
import type { Addon } from '../../addon';
import { findProjectors } from '../../prompt/find-projectors';

/** What a model allocates only at the first keystroke or image, and a dry run therefore leaves out. */
export interface Reserve {
  hasCompletion: boolean;
  /** On the first device. */
  projectorBytes: number;
}

export const noReserve: Reserve = { hasCompletion: false, projectorBytes: 0 };

/** Encoding an image has no dry run, so it is allowed as much again as the projector's weights, up to this. */
const mostEncodingBytes = 512 * 2 ** 20;

export async function reserveWanted(config: EngineConfig, machine: Pick<Addon, 'Projector'>): Promise<Reserve> {
  const { reserveFor = ['completion', 'images'], memory } = config;
  const projectors = reserveFor.includes('images') ? await findProjectors(machine, config) : [];
  const [projector] = Array.isArray(projectors) ? projectors : [];
  const weightBytes = projector === undefined ? 0 : (await stat(projector)).size;
  return {
    // A budget is for one context.
    hasCompletion: reserveFor.includes('completion') && !memory,
    projectorBytes: weightBytes + Math.min(weightBytes, mostEncodingBytes),
  };
}
