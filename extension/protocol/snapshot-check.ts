import * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { InputError } from '../errors/errors';
import { type Snapshot, snapshotSchema } from './snapshot';
import { findBrokenReference } from './snapshot-references';

/** A model of 64 layers has about 5,000 nodes. */
export const snapshotLimits = { nodes: 250_000, collectives: 250_000, buffers: 10_000, devices: 256 };

type List = keyof typeof snapshotLimits;

const lists = Object.keys(snapshotLimits) as List[];
const knownVersion = snapshotSchema.shape.version.value;

const anyList = z.custom<unknown[]>(Array.isArray, 'Expected an array');
const outlineSchema = snapshotSchema.extend({
  nodes: anyList,
  collectives: anyList,
  buffers: anyList,
  devices: anyList,
});

/**
 * Throws an `InputError` about `name` for data that is of a newer format, too large or damaged.
 * It pauses now and then, so that the editor or the page stays responsive.
 */
export async function checkSnapshot(data: unknown, name: string): Promise<Snapshot> {
  const version = z.object({ version: z.int() }).safeParse(data).data?.version ?? knownVersion;
  if (version > knownVersion) {
    throw new InputError({ code: 'newerSnapshot', name, found: version, known: knownVersion });
  }

  const outline = parse(outlineSchema, data, name, []);
  const tooLong = lists.find((list) => outline[list].length > snapshotLimits[list]);
  if (tooLong) throw tooMany(name, tooLong);

  // Item by item, since zod would gather the faults of a whole list before it told the first.
  async function parseList<Item>(list: List, schema: z.ZodType<Item>): Promise<Item[]> {
    const items: Item[] = [];
    for (const [index, item] of outline[list].entries()) {
      if (items.push(parse(schema, item, name, [list, index])) % itemsBetweenPauses === 0) await pause();
    }
    return items;
  }
  const { devices, buffers, nodes, collectives } = snapshotSchema.shape;
  const snapshot = {
    ...outline,
    devices: await parseList('devices', devices.element),
    buffers: await parseList('buffers', buffers.element),
    nodes: await parseList('nodes', nodes.element),
    collectives: await parseList('collectives', collectives.element),
  };

  const fault = findBrokenReference(snapshot);
  if (fault) throw damaged(name, fault);
  return snapshot;
}

const itemsBetweenPauses = 2000;

/** Lets other events have their turn. */
export const pause = (): Promise<void> => new Promise((resolve) => setTimeout(resolve));

export const damaged = (name: string, cause: string): InputError =>
  new InputError({ code: 'snapshotDamaged', name, cause });

export const tooMany = (name: string, list: List): InputError =>
  new InputError({ code: 'snapshotTooLong', name, list, limit: snapshotLimits[list] });

function parse<Value>(schema: z.ZodType<Value>, data: unknown, name: string, place: PropertyKey[]): Value {
  const result = schema.safeParse(data);
  if (result.success) return result.data;
  const { path = [], message = '' } = result.error.issues[0] ?? {};
  const where = toDotPath([...place, ...path]);
  throw damaged(name, where ? `${where}: ${message}` : message);
}
