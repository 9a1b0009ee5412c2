// What a placement keeps room for beside the weights and one context.

import { stat } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import type { EngineConfig } from '../../protocol/options/engine-config';
import type { Addon, Survey } from '../addon';
import { findProjectors } from '../prompt/find-projectors';
import type { Hardware } from './hardware';

export interface Extras {
  /** As in the configuration. */
  draft: string | undefined;
  hasCompletion: boolean;
  projectorBytes: number;
}

/** Encoding an image has no dry run, so it is allowed as much again as the projector's weights, up to this. */
const mostEncodingBytes = 512 * 2 ** 20;

/** For the short context of a model that only completes code. */
const companionContextBytes = 768 * 2 ** 20;

/**
 * What to try, the most wanted first. Weights never go to the host for an extra alone, but once they must go anyway,
 * the extras get their room. A model that can keep `least` still chats.
 */
export async function extrasInOrder(
  config: EngineConfig,
  { drafter }: Survey,
  machine: Pick<Addon, 'Projector'>,
): Promise<{ preferred: (Extras & { mayMoveWeights: boolean })[]; least: Extras }> {
  const { reserveFor = ['completion', 'images'], memory, companion } = config;
  const projectors = reserveFor.includes('images') ? await findProjectors(machine, config) : [];
  const [projector] = Array.isArray(projectors) ? projectors : [];
  const weightBytes = projector === undefined ? 0 : (await stat(projector)).size;
  const wanted: Extras = {
    draft: config.draft,
    // A budget is for one context.
    hasCompletion: reserveFor.includes('completion') && !memory && !companion,
    projectorBytes: weightBytes + Math.min(weightBytes, mostEncodingBytes),
  };
  // N-gram lookup takes next to no memory, and a model's own heads little.
  const isLight = drafter.kind === 'off' || drafter.kind === 'ngram';
  const draft = isLight ? config.draft : 'off';
  const namedProjectorBytes = config.reserveFor?.includes('images') ? wanted.projectorBytes : 0;
  const least = { draft, hasCompletion: false, projectorBytes: 0 };
  const order = [
    { ...wanted, mayMoveWeights: false },
    { ...wanted, draft, mayMoveWeights: false },
    { ...wanted, draft, projectorBytes: namedProjectorBytes, mayMoveWeights: false },
    { ...least, projectorBytes: namedProjectorBytes, mayMoveWeights: false },
    { ...wanted, draft: config.draft === 'mtp' ? 'mtp' : draft, mayMoveWeights: true },
  ];
  // Each try costs a search, so none is made twice. Without any extra, the try for `least` covers them all.
  const hasExtras = wanted.draft !== draft || wanted.hasCompletion || wanted.projectorBytes > 0;
  const isFirst = (extras: Extras, index: number): boolean =>
    order.findIndex((other) => isDeepStrictEqual(other, extras)) === index;
  return { preferred: hasExtras ? order.filter(isFirst) : [], least };
}

/** Takes the memory of completion's own model from the cards that it must use, or else from the last of the roomiest. */
export async function withRoomForCompanion(config: EngineConfig, hardware: Hardware): Promise<Hardware> {
  const { companion, memory, mode = 'auto', split } = config;
  const file = companion && !memory ? await stat(companion.model).catch(() => undefined) : undefined;
  if (!file) return hardware;
  const { devices } = hardware;
  const named = companion?.devices?.map((name) => name.toLowerCase());
  const roomiest = devices.reduce((best, device) => (device.capacityBytes >= best.capacityBytes ? device : best));
  const unnamed = split || (mode !== 'auto' && mode !== 'single') ? devices : [roomiest];
  const holders = named ? devices.filter(({ name }) => named.includes(name.toLowerCase())) : unnamed;
  const bytes = file.size / (named ?? holders).length + companionContextBytes;
  return {
    ...hardware,
    // One that would take most of a card must find its own way, as chat matters more.
    devices: devices.map((device) =>
      holders.includes(device) && bytes <= device.capacityBytes / 2
        ? { ...device, capacityBytes: device.capacityBytes - bytes }
        : device,
    ),
  };
}
