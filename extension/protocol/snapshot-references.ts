import type { Snapshot } from './snapshot';

/** The first reference that leads nowhere, which the schema cannot see. The inspector trusts them. */
export function findBrokenReference({ nodes, devices, buffers, collectives, failure }: Snapshot): string | undefined {
  const bufferIds = new Set(buffers.map(({ id }) => id));
  for (const [index, { id, sources, viewOf, shards }] of nodes.entries()) {
    if (id !== index) return `node ${index} has the id ${id}`;
    const late = [...sources, viewOf ?? -1].find((source) => source >= id);
    if (late !== undefined) return `node ${id} uses node ${late}, which does not come before it`;
    for (const { device, buffer } of shards) {
      if (device >= devices.length) return `node ${id} is on device ${device}, which is not listed`;
      if (buffer !== null && !bufferIds.has(buffer)) return `node ${id} is in buffer ${buffer}, which is not listed`;
    }
  }
  const homeless = buffers.find(({ device }) => device >= devices.length);
  if (homeless) return `buffer ${homeless.id} is on device ${homeless.device}, which is not listed`;
  const stray = collectives.find(({ node }) => node >= nodes.length);
  if (stray) return `a collective exchanges node ${stray.node}, which is not listed`;
  const { node = -1, device = -1 } = failure ?? {};
  if (node >= nodes.length) return `its failure is at node ${node}, which is not listed`;
  if (device >= devices.length) return `its failure is on device ${device}, which is not listed`;
  return undefined;
}
