import { cumsum, extent, pairs, scaleLinear } from 'd3';
import type { Box } from '../scene/metrics';
import type { Allocation } from './allocations';

/** An allocation's place in the map of its buffer, in a square of 1. */
export interface Tile extends Box {
  allocation: Allocation;
}

export interface Tiling {
  tiles: Tile[];
  /** From an offset to its place along the address axis. */
  address: (offset: number) => number;
  /** From a node's id to its x. Absent if all in the buffer outlasts the step. */
  time?: (id: number) => number;
}

/** A compute buffer has time across and addresses down. Any other has its addresses across. */
export function tile(allocations: Allocation[], size: number, isToScale: boolean): Tiling {
  const address = isToScale ? scaleLinear([0, size], [0, 1]) : condensed(allocations, size);
  const [start, end] = extent(allocations.flatMap(({ lifetime }) => lifetime ?? []));
  const time = start === undefined ? undefined : scaleLinear([start, end + 1], [0, 1]);
  const tiles = allocations.map((allocation): Tile => {
    const { shard, lifetime } = allocation;
    const [low, high] = [address(shard.offset), address(shard.offset + shard.bytes)];
    if (!time || !lifetime) return { allocation, x: low, width: high - low, y: 0, height: 1 };
    // From the middle of one node to the middle of another, so that a result in place begins where its source ends.
    const [first, last] = [time(lifetime[0] + 0.5), time(Math.max(lifetime[1], lifetime[0] + 0.5) + 0.5)];
    return { allocation, x: first, width: last - first, y: low, height: high - low };
  });
  return { tiles, address, time };
}

/**
 * Keeps the order of addresses, but gives each stretch the logarithm of its bytes. A buffer is sized for the largest
 * batch, so to scale a step of one token is a hairline in it.
 */
function condensed(allocations: Allocation[], size: number): (offset: number) => number {
  const offsets = allocations.flatMap(({ shard }) => [shard.offset, shard.offset + shard.bytes]);
  const edges = [...new Set([0, size, ...offsets])].sort((a, b) => a - b);
  const ends = cumsum(pairs(edges, (low, high) => Math.log2(2 + (high - low) / 64)));
  return scaleLinear(edges, [0, ...ends.map((end) => end / (ends.at(-1) ?? 1))]);
}
