import { HubApiError, listFiles } from '@huggingface/hub';
import { InputError, messageOf } from '../../protocol/errors';

export interface HubFile {
  /** Within its repository. */
  path: string;
  url: string;
  bytes: number;
  /** The hub knows a large file by its SHA-256, and a small one by its Git object id. */
  digest: { kind: 'sha256' | 'git'; hex: string };
}

/** The hub works, but will not serve this repository: it is gated, private, blocked or gone. */
export class RefusedError extends InputError {
  constructor(readonly status: number) {
    super(`${hubUrl()} refused the request with status ${status}. Choose another model.`);
  }
}

/** The files at the top of a repository's main branch. */
export async function listRepository(repository: string, signal?: AbortSignal): Promise<HubFile[]> {
  const hub = hubUrl();
  const files: HubFile[] = [];
  try {
    const entries = listFiles({ repo: repository, hubUrl: hub, fetch: (url, init) => fetch(url, { ...init, signal }) });
    for await (const { type, path, size, oid = '', lfs } of entries) {
      if (type !== 'file') continue;
      const url = `${hub}/${repository}/resolve/main/${encodeURIComponent(path)}`;
      const digest = lfs ? ({ kind: 'sha256', hex: lfs.oid } as const) : ({ kind: 'git', hex: oid } as const);
      files.push({ path, url, bytes: size, digest });
    }
  } catch (error) {
    signal?.throwIfAborted();
    throw error instanceof HubApiError ? errorForStatus(error.statusCode) : unreachable(error);
  }
  return files;
}

export function errorForStatus(status: number): InputError {
  if ([401, 403, 404].includes(status)) return new RefusedError(status);
  return new InputError(`${hubUrl()} answered with status ${status}. Try again later.`);
}

function unreachable(error: unknown): InputError {
  // `fetch` says only "fetch failed", and keeps the reason in the cause.
  const reason = (error instanceof Error && error.cause !== undefined && messageOf(error.cause)) || messageOf(error);
  return new InputError(
    `${hubUrl()} cannot be reached (${reason}). Check the connection, set HF_ENDPOINT to a mirror, ` +
      'or choose a GGUF file that you have.',
    { cause: error },
  );
}

function hubUrl(): string {
  return (process.env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/+$/, '');
}
