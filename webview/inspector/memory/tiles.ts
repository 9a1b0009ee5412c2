import { cumsum, extent, pairs, scaleLinear } from 'd3';
import type { Box } from '../scene/metrics';
import { occupied, type Allocation } from './allocations';

/** An allocation's place in the map of its buffer, in a square of 1. */
export interface Tile extends Box {
  allocation: Allocation;
}

export interface Tiling {
  tiles: Tile[];
  /** From a node's id to its x. Absent if all in the buffer outlasts the step. */
  time?: (id: number) => number;
}

/**
 * A compute buffer has time across and addresses down, and any other has its addresses across. Only the tensors that
 * live between `from` and `to` across are given room down.
 */
export function tile(allocations: Allocation[], size: number, isToScale: boolean, [from, to] = [0, 1]): Tiling {
  const addressesOf = (placed: Allocation[]): ((allocation: Allocation) => [start: number, length: number]) => {
    const scale = isToScale ? scaleLinear([0, size], [0, 1]) : condensed(placed, size);
    return ({ shard: { offset, bytes } }) => [scale(offset), scale(offset + bytes) - scale(offset)];
  };
  const [start, end] = extent(allocations.flatMap(({ lifetime }) => lifetime ?? []));
  if (start === undefined) {
    const address = addressesOf(allocations);
    const tiles = allocations.map((allocation) => {
      const [x, width] = address(allocation);
      return { allocation, x, width, y: 0, height: 1 };
    });
    return { tiles };
  }

  const time = scaleLinear([start, end + 1], [0, 1]);
  const lives = allocations.map((allocation) => {
    // From the middle of one node to the middle of another, so that a result in place begins where its source ends.
    const [first, last] = allocation.lifetime ?? [start, end];
    const x = time(first + 0.5);
    return { allocation, x, width: time(Math.max(last, first + 0.5) + 0.5) - x };
  });
  const address = addressesOf(
    lives.filter(({ x, width }) => x < to && x + width > from).map((life) => life.allocation),
  );
  const tiles = lives.map((life) => {
    const [y, height] = address(life.allocation);
    return { ...life, y, height };
  });
  return { tiles, time };
}

/**
 * Keeps the order of addresses, but gives each used stretch the logarithm of its bytes, and each gap next to nothing.
 * A buffer is sized for the largest batch, so to scale a step of one token is a hairline in it.
 */
function condensed(allocations: Allocation[], size: number): (offset: number) => number {
  const offsets = allocations.flatMap(({ shard }) => [shard.offset, shard.offset + shard.bytes]);
  const edges = [...new Set([0, size, ...offsets])].sort((a, b) => a - b);
  const gapStarts = new Set(occupied(allocations).map(([, end]) => end));
  if (allocations[0]?.shard.offset !== 0) gapStarts.add(0);
  const ends = cumsum(pairs(edges, (low, high) => (gapStarts.has(low) ? 1 : Math.log2(2 + (high - low) / 64))));
  return scaleLinear(edges, [0, ...ends.map((end) => end / (ends.at(-1) ?? 1))]);
}
