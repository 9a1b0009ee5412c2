import { groups, max, range } from 'd3';
import type { SnapshotNode } from '../../../extension/protocol/snapshot';
import { at } from './at';
import type { Role } from './roles';

/** What folds as one: a layer, or what comes before or after the layers. */
export interface Section {
  /** Also its title. */
  key: string;
  layer?: number;
  /** In execution order. */
  nodes: SnapshotNode[];
}

/** Layout time grows faster than a section does, so a longer one is cut into parts. */
export const maxSectionNodes = 320;

const beforeLayers = -1;
const afterLayers = Number.MAX_SAFE_INTEGER;

/** Every node is in exactly one section. */
export function divideIntoSections(nodes: SnapshotNode[], roles: Role[], users: SnapshotNode[][]): Section[] {
  const isComputed = ({ id, op }: SnapshotNode): boolean =>
    op !== 'NONE' && ['operation', 'view'].includes(at(roles, id));
  const layers = layersOfOperations(nodes.filter(isComputed), nodes);

  // The rest go with their first user. Weights, inputs and copies are listed just before it.
  let next = [...layers.values()].at(-1) ?? beforeLayers;
  for (const { id } of nodes.toReversed()) {
    const user = at(users, id).find((candidate) => roles[candidate.id] !== 'idle');
    next = layers.get(id) ?? (user && layers.get(user.id)) ?? next;
    layers.set(id, next);
  }

  const byLayer = groups(nodes, ({ id }) => layers.get(id) ?? beforeLayers).sort(([a], [b]) => a - b);
  return byLayer.flatMap(([layer, members]) => {
    if (layer === afterLayers) return cutIntoParts({ key: 'Output', nodes: members });
    if (layer === beforeLayers) return cutIntoParts({ key: byLayer.length > 1 ? 'Input' : 'Graph', nodes: members });
    return cutIntoParts({ key: `Layer ${layer}`, layer, nodes: members });
  });
}

/** By its name; else by its weights, its caches and its named neighbours. */
function layersOfOperations(operations: SnapshotNode[], nodes: SnapshotNode[]): Map<number, number> {
  const named = operations.map(({ name }) => numberIn(name, /\w-(\d+)$/));
  const [namedBefore, namedAfter] = nearestKnown(named);
  const known = operations.map(({ sources, viewOf }, index) => {
    const surrounding = namedBefore[index] === namedAfter[index] ? namedBefore[index] : undefined;
    const used = [...sources, ...(viewOf === null ? [] : [viewOf])];
    const stored = used.map((id) => numberIn(at(nodes, id).name, /^(?:blk\.|cache_\w+_l)(\d+)\b/));
    // A layer may share an earlier one's weights or cache, and a later one's cache may be read ahead of time.
    return named[index] ?? max([surrounding, ...stored], (layer) => layer);
  });

  // ggml lists a node just before its user, so one between two layers belongs to the later.
  const [before, after] = nearestKnown(known);
  const layerAt = (index: number): number =>
    before[index] === undefined ? beforeLayers : (after[index] ?? afterLayers);
  return new Map(operations.map(({ id }, index) => [id, layerAt(index)]));
}

type Layers = (number | undefined)[];

/** For each position, the nearest known layer at or before it, and the nearest at or after it. */
function nearestKnown(layers: Layers): [Layers, Layers] {
  const carry = (values: Layers): Layers => {
    let last: number | undefined;
    return values.map((value) => (last = value ?? last));
  };
  return [carry(layers), carry(layers.toReversed()).reverse()];
}

function numberIn(name: string, pattern: RegExp): number | undefined {
  const digits = pattern.exec(name)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

function cutIntoParts(section: Section): Section[] {
  const parts = Math.ceil(section.nodes.length / maxSectionNodes);
  const size = Math.ceil(section.nodes.length / parts);
  return range(parts).map((part) => ({
    ...section,
    key: part === 0 ? section.key : `${section.key}, part ${part + 1}`,
    nodes: section.nodes.slice(part * size, (part + 1) * size),
  }));
}
