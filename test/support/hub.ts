import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';

/** A repository's files, or the status with which it is refused. One that is not listed is a 404. `NAME@REVISION` is another revision. */
export type Repositories = Record<string, Record<string, Buffer> | number>;

/** Answers one request for a file in place of the hub. `content` is what was asked for. */
export type Fault = (response: ServerResponse, content: Buffer) => void;

/** A model hub on loopback. */
export async function serveHub(repositories: Repositories) {
  const hub = {
    url: '',
    repositories,
    /** The repositories that were listed, in order. */
    listed: [] as string[],
    downloads: [] as { path: string; from: number }[],
    /** Each is used once, for the next request for a large file. */
    faults: [] as Fault[],
    /** The same for the next listings. */
    listingFaults: [] as Fault[],
    /** As on the real hub, it is refused even where none is needed. */
    expiredToken: 'hf_expired',
    /** If set, every repository is gated: it is listed for anyone, but its files are only for this token. */
    token: '',
    /** Refuses connections for this long. */
    async goDown(ms: number) {
      await hub.close();
      setTimeout(() => server.listen(Number(new URL(hub.url).port), '127.0.0.1'), ms);
    },
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };

  function answer({ url = '', headers }: IncomingMessage, response: ServerResponse) {
    const parts = /^(?:\/api\/models)?\/(.+)\/(tree|resolve|stored)\/([^/?]+)\/?([^?]*)/.exec(url)!;
    const [, name = '', route, revision, path = ''] = parts.map(decodeURIComponent);
    const files = repositories[revision === 'main' ? name : `${name}@${revision}`] ?? 404;
    if (route === 'tree') hub.listed.push(name);
    if (headers.authorization === `Bearer ${hub.expiredToken}`) return response.writeHead(401).end();
    if (typeof files === 'number') return response.writeHead(files).end();
    if (route === 'tree') {
      return send(response, Buffer.from(JSON.stringify(Object.entries(files).map(describe))), hub.listingFaults);
    }
    if (hub.token && headers.authorization !== `Bearer ${hub.token}`) return response.writeHead(401).end();
    // The real hub, too, sends a client on to where the file is stored.
    if (route === 'resolve') return response.writeHead(302, { location: url.replace('/resolve/', '/stored/') }).end();

    const from = Number(/\d+/.exec(headers.range ?? '0'));
    const content = files[path]!.subarray(from);
    hub.downloads.push({ path, from });
    response.statusCode = from > 0 ? 206 : 200;
    return send(response, content, isLarge(path) ? hub.faults : []);
  }

  const server = createServer(answer).listen(0, '127.0.0.1');
  await once(server, 'listening');
  hub.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return hub;
}

function send(response: ServerResponse, content: Buffer, waiting: Fault[]): void {
  const fault = waiting.shift();
  if (fault) fault(response, content);
  else response.end(content);
}

export const faults = {
  silence: (() => undefined) as Fault,
  stallAfter:
    (bytes: number): Fault =>
    (response, content) =>
      response.write(content.subarray(0, bytes)),
  dropAfter:
    (bytes: number): Fault =>
    (response, content) =>
      // The pause lets the client take what was sent: a broken stream discards what is still queued.
      response.write(content.subarray(0, bytes), () => setTimeout(() => response.destroy(), bytes > 0 ? 300 : 0)),
  status:
    (status: number, headers = {}): Fault =>
    (response) =>
      response.writeHead(status, headers).end(),
  send:
    (content: Buffer): Fault =>
    (response) =>
      response.writeHead(200).end(content),
};

function isLarge(path: string): boolean {
  return /\.(gguf|safetensors)/.test(path);
}

function describe([path, content]: [string, Buffer]) {
  const size = content.length;
  const oid = createHash('sha1').update(`blob ${size}\0`).update(content).digest('hex');
  const lfs = isLarge(path) ? { size, oid: createHash('sha256').update(content).digest('hex') } : undefined;
  return { type: 'file', path, size, oid, lfs };
}
