import * as z from 'zod';
import { snapshotSchema, type SnapshotNode } from '../../../extension/protocol/snapshot';
import { formatCount } from '../step/format';
import { graphOf } from '../step/graph';
import { divideIntoSections } from '../step/sections';
import { Step } from '../step/step';
import { findDamage } from './damage';

/** Six times the largest graph of the benchmark. */
export const maxNodes = 250_000;

/** The extension holds a file's nodes against the schema. Doing so again would be most of the time to a picture. */
const outlineSchema = snapshotSchema.extend({ nodes: z.custom<SnapshotNode[]>(Array.isArray, 'Expected an array') });

/** Checks and indexes a snapshot, with pauses in which the page can respond. Rejects with a message for the user. */
export async function readSnapshot(data: unknown): Promise<Step> {
  const version = z.object({ version: z.number() }).safeParse(data).data?.version ?? 1;
  if (version > 1) throw new Error(`The snapshot has format ${version}, which is newer than 1. Update Shardscope.`);

  await pause();
  const { data: snapshot, error } = outlineSchema.safeParse(data);
  if (!snapshot) {
    const { path = [], message = '' } = error.issues[0] ?? {};
    throw new Error(`The snapshot is damaged at ${path.join('.') || 'its start'}. ${message}.`);
  }
  if (snapshot.nodes.length > maxNodes) {
    const [count, limit] = [formatCount(snapshot.nodes.length, 'node'), formatCount(maxNodes, 'node')];
    throw new Error(`The snapshot is too large: it has ${count}, and the inspector shows up to ${limit}.`);
  }
  const damage = findDamage(snapshot);
  if (damage) throw new Error(`The snapshot is damaged: ${damage}.`);

  const graph = graphOf(snapshot);
  await pause();
  const sections = divideIntoSections(graph);
  await pause();
  const step = new Step(snapshot, graph, sections);
  await pause();
  return step;
}

const pause = (): Promise<void> => new Promise((resolve) => setTimeout(resolve));
