import { once } from 'node:events';
import { connect, type NetConnectOpts, type Socket } from 'node:net';

/** Undefined if nothing listens there. */
export function tryConnect(address: NetConnectOpts): Promise<Socket | undefined> {
  const socket = connect(address);
  return once(socket, 'connect').then(
    () => socket,
    () => undefined,
  );
}
