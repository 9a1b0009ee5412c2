import { expect, it } from 'vitest';
import type { SnapshotNode } from '../../../extension/protocol/snapshot';
import { findAllocations, occupied, sharingBytes } from '../../../webview/inspector/memory/allocations';
import { tile } from '../../../webview/inspector/memory/tiles';
import { shardsIn, Sketch } from './sketch';

const sketch = new Sketch();
const at = (offset: number): Partial<SnapshotNode> => ({
  shards: shardsIn(0, [8, 0]).map((shard) => ({ ...shard, offset })),
});
const first = sketch.op('first', 'MUL_MAT', [sketch.stored('blk.0.up.weight')], at(0));
const view = sketch.view(sketch.view(first));
const other = sketch.op('other', 'SCALE', [], at(512));
const inPlace = sketch.op('in place', 'ADD', [view, other], at(0));
sketch.op('last', 'SCALE', [inPlace], at(16));

const byBuffer = findAllocations(sketch.step());
const compute = byBuffer.get(0)!;

it('lists roots by offset, each alive until the last use of it or of a view of it', () => {
  expect(compute.map(({ root, aliases, lifetime }) => [root.name, aliases.length, lifetime])).toEqual([
    ['first', 2, [1, 5]],
    ['in place', 0, [5, 6]],
    ['last', 0, [6, 6]],
    ['other', 0, [4, 5]],
  ]);
});

it('gives a weight no lifetime, and a device that holds nothing no allocation', () => {
  expect(byBuffer.get(3)?.map(({ root, lifetime }) => [root.name, lifetime])).toEqual([['blk.0.up.weight', undefined]]);
  expect(byBuffer.get(1)).toEqual([]);
});

it('finds the bytes that are used, and the tensors that take turns in them', () => {
  expect(occupied(compute)).toEqual([
    [0, 48],
    [512, 544],
  ]);
  expect(sharingBytes(compute[0], compute).map(({ root }) => root.name)).toEqual(['in place', 'last']);
});

it('tiles a result in place after its source, and enlarges small tensors unless to scale', () => {
  const [source, result, , apart] = tile(compute, 2 ** 30, false).tiles;
  expect(result.x).toBeCloseTo(source.x + source.width);
  expect(apart.y).toBeGreaterThan(source.y + source.height);
  expect(source.height).toBeGreaterThan(0.05);
  expect(tile(compute, 2 ** 30, false, [0, 0.3]).tiles[0].height).toBeGreaterThan(source.height);
  expect(tile(compute, 1024, true).tiles[3]).toMatchObject({ y: 0.5, height: 32 / 1024 });
});
