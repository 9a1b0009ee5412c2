import { expect, it, vi } from 'vitest';
import { refuseContextBeyondHost } from '../../../extension/engine/placement/fit/host';

const GiB = 2 ** 30;
vi.mock('node:os', () => ({ freemem: () => 16 * 2 ** 30 }));

const machine = {
  devices: () => [
    { name: 'CPU', kind: 'cpu', freeBytes: 64 * GiB },
    { name: 'CUDA0', kind: 'gpu', freeBytes: 80 * GiB },
  ],
  /** A token takes 1 MiB of cache, in 10 layers. */
  async dryRun({ context, kvOnHost, gpuLayers = 10 }) {
    return { devices: [{ cacheBytes: kvOnHost ? 0 : (context * 2 ** 20 * gpuLayers) / 10, computeBytes: 0 }] };
  },
};
const check = (ggmlName: string, context: number, more = {}) =>
  refuseContextBeyondHost({ devices: [{ ggmlName }], context, ...more }, machine);

it.each([
  ['CPU', {}, '32 GiB'],
  ['CUDA0', { kvOnHost: true }, '32 GiB'],
  ['CUDA0', { gpuLayers: 2 }, '25.6 GiB'],
])("refuses a cache that the host's memory cannot hold, on %s with %j", async (device, more, bytes) => {
  await expect(check(device, 32768, more)).rejects.toThrow(`needs ${bytes} of this machine's memory`);
  await expect(check(device, 16384, more)).resolves.toBeUndefined();
});

it('counts no cache that is on a card', async () => {
  await expect(check('CUDA0', 32768)).resolves.toBeUndefined();
  await expect(check('CUDA0', 32768, { gpuLayers: 8 })).resolves.toBeUndefined();
});
