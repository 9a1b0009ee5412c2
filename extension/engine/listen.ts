import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { connect, createServer, type Server } from 'node:net';
import { codeOf } from '../protocol/errors';

/** Listens on a local socket, unless another engine already answers there. */
export async function listen(path: string): Promise<Server | undefined> {
  try {
    return await bind(path);
  } catch (error) {
    if (codeOf(error) !== 'EADDRINUSE') throw error;
  }
  if (await answers(path)) return undefined;
  // A killed engine leaves its socket file behind.
  await rm(path, { force: true });
  return bind(path);
}

async function bind(path: string): Promise<Server> {
  const server = createServer().listen(path);
  await once(server, 'listening');
  return server;
}

async function answers(path: string): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, 'connect');
    // An engine exits with its last client, so hold on until the window that started this one has attached.
    setTimeout(() => socket.destroy(), 1000);
    return true;
  } catch {
    return false;
  }
}
