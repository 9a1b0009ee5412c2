import type { NativeSnapshot } from '../addon';

// Round figures for a consumer card on PCIe, not measurements. `tune` measures.
const bytesPerSecond = 600e9;
const secondsPerCollective = { throughHost: 60e-6, onCards: 20e-6 };

/** Whether a generation step in tensor mode saves more time on reading weights than it spends on collectives. */
export function splittingPays({ devices, nodes, collectives }: NativeSnapshot, sumsOnCards: boolean): boolean {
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
  return saved > collectives.length * secondsPerCollective[sumsOnCards ? 'onCards' : 'throughHost'];
}
