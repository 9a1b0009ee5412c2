import { expect, it, vi } from 'vitest';
import { Workers } from '../../../extension/engine/devices/workers';

const lookup = vi.hoisted(() => vi.fn());
vi.mock('node:dns/promises', () => ({ lookup }));
vi.mock('../../../extension/platform/workers/probe', () => ({ probeWorker: async () => '' }));

it('keeps to one connection to a worker whose name resolves differently each time', async () => {
  lookup.mockImplementation(async () => ({ address: `192.0.2.${lookup.mock.calls.length}` }));
  const connect = vi.fn();
  class Worker {
    connect = connect;
    devices = async () => [];
  }
  const workers = new Workers({ Worker });
  const reach = () => workers.reach(['rpc:worker.test:50052']).addon;
  await Promise.all([reach(), reach()]);
  lookup.mockClear();
  await reach();
  expect(connect).toHaveBeenCalledOnce();
  expect(lookup).not.toHaveBeenCalled();
});
