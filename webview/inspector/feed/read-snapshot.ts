import { z } from 'zod';
import { snapshotSchema, type Snapshot } from '../../../extension/protocol/snapshot';
import { formatCount } from '../step/format';
import { findDamage } from './damage';

/** Six times the largest graph of the benchmark. */
export const maxNodes = 250_000;

const nodesPerSlice = 2000;
const outlineSchema = snapshotSchema.extend({ nodes: z.array(z.unknown()) });

/** Checks a snapshot a slice at a time, so that the page stays alive. Rejects with a message for the user. */
export async function readSnapshot(data: unknown): Promise<Snapshot> {
  const version = z.object({ version: z.number() }).safeParse(data).data?.version ?? 1;
  if (version > 1) throw new Error(`The snapshot has format ${version}, which is newer than 1. Update Shardscope.`);

  const outline = parse(outlineSchema, data, (path) => path.join('.'));
  if (outline.nodes.length > maxNodes) {
    const [count, limit] = [formatCount(outline.nodes.length, 'node'), formatCount(maxNodes, 'node')];
    throw new Error(`The snapshot is too large: it has ${count}, and the inspector shows up to ${limit}.`);
  }

  const snapshot: Snapshot = { ...outline, nodes: [] };
  for (let first = 0; first < outline.nodes.length; first += nodesPerSlice) {
    const slice = outline.nodes.slice(first, first + nodesPerSlice);
    const locate = ([index, ...rest]: PropertyKey[]): string => ['nodes', first + Number(index), ...rest].join('.');
    snapshot.nodes.push(...parse(snapshotSchema.shape.nodes, slice, locate));
    await new Promise((resolve) => setTimeout(resolve));
  }
  const damage = findDamage(snapshot);
  if (damage) throw new Error(`The snapshot is damaged: ${damage}.`);
  return snapshot;
}

function parse<Value>(schema: z.ZodType<Value>, data: unknown, locate: (path: PropertyKey[]) => string): Value {
  const result = schema.safeParse(data);
  if (result.success) return result.data;
  const { path = [], message = '' } = result.error.issues[0] ?? {};
  throw new Error(`The snapshot is damaged at ${locate(path) || 'its start'}. ${message}.`);
}
