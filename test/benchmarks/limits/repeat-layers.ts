import type { Snapshot } from '../../../extension/protocol/snapshot';

const layerNumber = /(?<=-|blk\.|_l)\d+/g;

/** A model's snapshot, repeated with further layer numbers until it has `size` nodes or more. */
export function repeatLayers(snapshot: Snapshot, size: number): Snapshot {
  const layers = new Set(snapshot.nodes.flatMap(({ name }) => /^blk\.\d+/.exec(name) ?? [])).size;
  const result: Snapshot = { ...snapshot, nodes: [], collectives: [] };
  for (let firstLayer = 0; result.nodes.length < size; firstLayer += layers) {
    const firstId = result.nodes.length;
    for (const { id, name, sources, viewOf, ...node } of snapshot.nodes) {
      result.nodes.push({
        ...node,
        id: firstId + id,
        name: name.replace(layerNumber, (layer) => String(firstLayer + Number(layer))),
        sources: sources.map((source) => firstId + source),
        viewOf: viewOf === null ? null : firstId + viewOf,
      });
    }
    for (const { node, user, ...collective } of snapshot.collectives) {
      result.collectives.push({ ...collective, node: firstId + node, user: user && firstId + user });
    }
  }
  return result;
}
