import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { codeOf, InputError, messageOf } from '../../errors/errors';
import { tryConnect } from '../../platform/try-connect';
import { formatAddress, type WorkerAddress } from '../../platform/workers/address';
import { ownWorkerKey } from '../../platform/workers/keys';
import type { Params } from '../../protocol/engine-api';
import type { Addon } from '../addon';
import type { Job } from '../rpc/job';
import { chooseDevices, ggmlNameOf, listDevices } from './devices';

/** Makes this engine a worker, for as long as it lives. */
export async function serveDevices(addon: Addon, request: Params<'serve'>, job: Job): Promise<never> {
  const devices = chooseDevices(request.devices, listDevices(addon));
  const key = await ownWorkerKey();
  const address = await findFreeAddress(request);
  const names = devices.map(ggmlNameOf);
  const serving = addon.serve(formatAddress(address), key, names, request.threads ?? addon.cores());
  while (!(await Promise.race([serving, isListening(address)]))) await delay(20);
  job.report({ kind: 'serving', ...address, devices: devices.map(({ name }) => name) });
  return serving;
}

/** ggml takes neither a name nor port 0, and does not say why it cannot listen. */
async function findFreeAddress({ host, port }: WorkerAddress): Promise<WorkerAddress> {
  const server = createServer();
  try {
    await once(server.listen(port, (await lookup(host, 4)).address), 'listening');
  } catch (error) {
    const isPortAtFault = codeOf(error) === 'EADDRINUSE' || codeOf(error) === 'EACCES';
    throw new InputError({
      code: 'workerCannotListen',
      address: formatAddress({ host, port }),
      cause: messageOf(error),
      isPortAtFault,
    });
  }
  const bound = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return { host: bound.address, port: bound.port };
}

async function isListening({ host, port }: WorkerAddress): Promise<boolean> {
  const socket = await tryConnect({ port, host: host === '0.0.0.0' ? '127.0.0.1' : host });
  socket?.destroy();
  return socket !== undefined;
}
