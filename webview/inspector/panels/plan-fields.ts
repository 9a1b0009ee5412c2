import { formatBytes, parseBytes } from '../../../extension/base/bytes';
import { formatInteger } from '../../../extension/base/text';
import type { PlanChoice } from '../../../extension/protocol/inspector-view';
import { type CacheType } from '../../../extension/protocol/options/engine-config';
import { maxContext } from '../../../extension/protocol/options/table';
import { maxDevices } from '../../../extension/protocol/options/value-types';

/** A plan, as it is typed. */
export interface PlanFields {
  devices: string;
  /** One size for all devices, or one for each. */
  memory: string;
  shares: string;
  context: string;
  cacheType: CacheType;
  tokens: string;
}

export function toFields({ memory, shares, context, cacheType, tokens }: PlanChoice): PlanFields {
  const sizes = new Set(memory).size === 1 ? memory.slice(0, 1) : memory;
  return {
    devices: String(memory.length),
    memory: sizes.map(formatBytes).join(', '),
    shares: shares?.join(', ') ?? '',
    context: context?.toString() ?? '',
    cacheType,
    tokens: String(tokens),
  };
}

/** The plan, or what is wrong with the fields. */
export function toPlan(fields: PlanFields): PlanChoice | string {
  const isCount = (value: number): boolean => Number.isSafeInteger(value) && value > 0;
  const list = (text: string): string[] =>
    text
      .split(',')
      .map((item) => item.trim())
      .filter(Boolean);

  const devices = Number(fields.devices);
  if (!isCount(devices) || devices > maxDevices) return `Give 1 to ${maxDevices} devices.`;

  // Nobody means a card of 24 bytes.
  const sizes = list(fields.memory).map((size) => parseBytes(/^[\d.]+$/.test(size) ? `${size} GiB` : size) ?? 0);
  const memory = sizes.length === 1 ? Array.from({ length: devices }, () => sizes[0] ?? 0) : sizes;
  if (memory.length !== devices || !memory.every(isCount)) {
    return `Give one size of memory, such as 24 GiB, or ${devices} with commas between them.`;
  }

  const shares = fields.shares.trim() ? list(fields.shares).map(Number) : undefined;
  if (
    shares &&
    (shares.length !== devices ||
      !shares.every((share) => Number.isFinite(share) && share >= 0) ||
      !shares.some(Boolean))
  ) {
    return `Give ${devices} shares with commas between them, or none to follow the memory.`;
  }

  const context = fields.context.trim() ? Number(fields.context) : undefined;
  const tokens = Number(fields.tokens);
  if (!isCount(context ?? 1) || !isCount(tokens)) return 'Give the context and the step as whole numbers of tokens.';
  if (Math.max(context ?? 1, tokens) > maxContext) return `Give at most ${formatInteger(maxContext)} tokens.`;
  return { memory, shares, context, cacheType: fields.cacheType, tokens };
}
