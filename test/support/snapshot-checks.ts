import { expect } from 'vitest';
import { snapshotSchema, type Snapshot } from '../../extension/protocol/snapshot';

/** What holds of every snapshot: shards lie within concrete buffers of their device, and views within their root's. */
export function expectConsistent(snapshot: Snapshot) {
  const { devices, buffers, nodes } = snapshotSchema.parse(snapshot);
  const faults = nodes.flatMap((node) => [
    ...(node.sources.some((source) => source >= node.id) ? [`${node.name} comes before a source`] : []),
    ...((node.split.kind === 'host') !== (node.shards.length === 0) ? [`${node.name} has the wrong shards`] : []),
    ...(node.needs && node.needs.length !== node.sources.length ? [`${node.name} has the wrong needs`] : []),
    ...node.shards.flatMap(({ device, buffer, offset, bytes }, index) => {
      if (bytes === 0) return [];
      const owner = buffers[buffer ?? -1];
      const rootBuffer = node.viewOf === null ? buffer : nodes[node.viewOf].shards[index]?.buffer;
      const isSound = owner?.device === device && offset + bytes <= owner.size && rootBuffer === buffer;
      return isSound ? [] : [`${node.name} is astray on device ${device}`];
    }),
  ]);
  expect(faults).toEqual([]);

  const total = (device: number, usage: string) =>
    buffers
      .filter((buffer) => buffer.device === device && buffer.usage === usage)
      .reduce((sum, { size }) => sum + size, 0);
  devices.forEach(({ weightBytes, cacheBytes, computeBytes }, device) =>
    expect([weightBytes, cacheBytes, computeBytes]).toEqual(
      ['weights', 'cache', 'compute'].map((usage) => total(device, usage)),
    ),
  );
}

export const nodeNamed = ({ nodes }: Snapshot, name: string) => nodes.findLast((node) => node.name === name)!;

export const countCollectives = ({ collectives }: Snapshot) => ({
  allReduces: collectives.filter(({ kind }) => kind === 'all-reduce').length,
  fallbacks: collectives.filter(({ fallback }) => fallback).length,
});
