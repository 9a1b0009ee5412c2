import { formatBytes } from '../protocol/bytes';
import { formatShape, type Snapshot, type SnapshotNode, type SnapshotShard } from '../protocol/snapshot';
import { formatTable } from './output';

/** The snapshot as three tables: devices, nodes and collectives. */
export function formatSnapshot({ devices, nodes, collectives }: Snapshot): string {
  const deviceRows = devices.map(({ name, weightBytes, cacheBytes, computeBytes }) => [
    name,
    ...[weightBytes, cacheBytes, computeBytes].map(formatBytes),
  ]);
  const nodeRows = nodes.map((node) => [
    String(node.id),
    node.name,
    node.op,
    node.type,
    formatShape(node.shape, 'x'),
    formatSplit(node.split),
    node.split.rule,
    ...devices.map((_, device) => formatShard(node.shards.find((shard) => shard.device === device))),
  ]);
  const collectiveRows = collectives.map(({ kind, node, bytes, reason, fallback }) => [
    fallback ? `${kind} (fallback)` : kind,
    nodes[node]?.name ?? '',
    formatBytes(bytes),
    reason,
  ]);
  return [
    [['device', 'weights', 'cache', 'compute'], ...deviceRows],
    [['id', 'node', 'op', 'type', 'shape', 'split', 'rule', ...devices.map(({ name }) => name)], ...nodeRows],
    [['collective', 'node', 'bytes', 'reason'], ...collectiveRows],
  ]
    .filter((rows) => rows.length > 1)
    .map(formatTable)
    .join('\n');
}

function formatSplit({ kind, axis }: SnapshotNode['split']): string {
  return axis === undefined ? kind : `${kind}:${axis}`;
}

function formatShard(shard: SnapshotShard | undefined): string {
  return shard?.bytes ? `${formatShape(shard.shape, 'x')} in b${shard.buffer ?? ''}+${shard.offset}` : '-';
}
