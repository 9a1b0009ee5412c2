import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { createServer, type Server } from 'node:net';
import { withLock } from '../../platform/lock';
import { tryConnect } from '../../platform/try-connect';

/** Listens on a local socket, unless another engine already answers there. `serve` is called before any client comes. */
export async function listen(path: string, serve: (server: Server) => void): Promise<void> {
  // A pipe goes with its process.
  if (process.platform === 'win32') {
    return bind(path).then(serve, async (error: unknown) => {
      if (!(await answers(path))) throw error;
    });
  }
  // A killed engine leaves its socket's file. Each window then starts an engine, and none may remove another's new one.
  await withLock(path, async () => {
    if (await answers(path)) return;
    await rm(path, { force: true });
    serve(await bind(path));
  });
}

async function bind(path: string): Promise<Server> {
  const server = createServer().listen(path);
  await once(server, 'listening');
  return server;
}

async function answers(path: string): Promise<boolean> {
  const socket = await tryConnect({ path });
  // An engine exits with its last client, so hold on until the window that started this one has attached.
  if (socket) setTimeout(() => socket.destroy(), 1000);
  return socket !== undefined;
}
