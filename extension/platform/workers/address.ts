import { InputError } from '../../errors/errors';

export interface WorkerAddress {
  host: string;
  port: number;
}

export const isRemoteDevice = (name: string): boolean => /^rpc:/i.test(name);

/** Reads `rpc:HOST:PORT`, or `rpc:HOST:PORT/1` for one of several devices. ggml's protocol knows only IPv4. */
export function workerOf(device: string): WorkerAddress {
  const [, host, port] = /^rpc:([\w.-]+):(\d{1,5})(?:\/\d+)?$/i.exec(device) ?? [];
  if (host && Number(port) >= 1 && Number(port) <= 65535) return { host: host.toLowerCase(), port: Number(port) };
  throw new InputError({ code: 'badWorkerAddress', device });
}

export const formatAddress = ({ host, port }: WorkerAddress): string => `${host}:${port}`;
