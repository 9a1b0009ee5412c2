import type { NativeSnapshot } from '../../addon';

// A round figure for a consumer card, not a measurement. `tune` measures.
const bytesPerSecond = 600e9;

/** Whether a generation step in tensor mode saves more time on reading weights than it spends on collectives. */
export function splittingPays({ devices, nodes, collectives }: NativeSnapshot, microsecondsPerSum: number): boolean {
  const bytesRead = devices.map(() => 0);
  let bytesUnsplit = 0;
  for (const { op, shape, sources } of nodes) {
    const matrix = op.startsWith('MUL_MAT') ? nodes[sources[0] ?? -1] : undefined;
    if (matrix?.op !== 'NONE') continue;
    // A token reads only the experts that it is sent to.
    const part = op === 'MUL_MAT_ID' ? (shape[1] ?? 1) / (matrix.shape[2] ?? 1) : 1;
    const shards = matrix.split.kind === 'mirrored' ? matrix.shards.slice(0, 1) : matrix.shards;
    bytesUnsplit += part * shards.reduce((sum, { bytes }) => sum + bytes, 0);
    for (const { device, bytes } of matrix.shards) bytesRead[device] = (bytesRead[device] ?? 0) + part * bytes;
  }
  const saved = (bytesUnsplit - Math.max(...bytesRead)) / bytesPerSecond;
  return saved > (collectives.length * microsecondsPerSum) / 1e6;
}
