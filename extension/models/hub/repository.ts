import { HubApiError, listFiles } from '@huggingface/hub';
import { InputError, messageOf } from '../../protocol/errors';

export interface HubFile {
  repository: string;
  /** Within its repository. */
  path: string;
  url: string;
  bytes: number;
  /** The hub knows a large file by its SHA-256, and a small one by its Git object id. */
  digest: { kind: 'sha256' | 'git'; hex: string };
}

export interface HubAccess {
  signal?: AbortSignal;
  /** For a gated or private repository. */
  token?: string;
}

/** The hub works, but will not serve this repository: it is gated, private, blocked or gone. */
export class RefusedError extends InputError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** The hub has a fault, or too many requests. */
export class BusyError extends InputError {}

/** The files of a repository's main branch. */
export async function listRepository(repository: string, access: HubAccess): Promise<HubFile[]> {
  const hub = hubUrl();
  const { signal } = access;
  const headers = headersFor(access);
  const files: HubFile[] = [];
  try {
    const ask: typeof fetch = (url) => fetch(url, { headers, signal });
    for await (const entry of listFiles({ repo: repository, hubUrl: hub, recursive: true, fetch: ask })) {
      const { type, path, size, oid = '', lfs } = entry;
      if (type !== 'file') continue;
      const url = `${hub}/${repository}/resolve/main/${path.split('/').map(encodeURIComponent).join('/')}`;
      const digest = lfs ? ({ kind: 'sha256', hex: lfs.oid } as const) : ({ kind: 'git', hex: oid } as const);
      files.push({ repository, path, url, bytes: size, digest });
    }
  } catch (error) {
    signal?.throwIfAborted();
    throw error instanceof HubApiError ? errorForStatus(error.statusCode, repository, access) : unreachable(error);
  }
  return files;
}

export function headersFor({ token }: HubAccess): Record<string, string> {
  // Checked here, since `fetch` would quote a bad one in its error.
  if (token && !/^[!-~]+$/.test(token)) {
    throw new InputError(`The access token has spaces or other stray characters. Copy it anew from ${tokenPage()}.`);
  }
  return token ? { authorization: `Bearer ${token}` } : {};
}

export function errorForStatus(status: number, repository: string, { token }: HubAccess): InputError {
  if (![401, 403, 404].includes(status))
    return new BusyError(`${hubUrl()} answered with status ${status}. Try again later.`);
  // Without a token, the hub gives a name that it does not know the same answer as a private one.
  const gate = `If it is gated, accept its terms at ${hubUrl()}/${repository}`;
  const access = token
    ? `${gate}, and check that your token may read it.`
    : `${gate}, and give a token from ${tokenPage()} as HF_TOKEN or in the editor.`;
  const remedy = status === 404 ? 'Check the name.' : `Check the name. ${access}`;
  return new RefusedError(status, `${hubUrl()} refused ${repository} with status ${status}. ${remedy}`);
}

const tokenPage = (): string => `${hubUrl()}/settings/tokens`;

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
  const url = process.env.HF_ENDPOINT || 'https://huggingface.co';
  if (/^\s*https?:/i.test(url) && URL.canParse(url)) return url.replace(/\/+$/, '');
  throw new InputError(`HF_ENDPOINT is "${url}". It must be a whole address that starts with https:// or http://.`);
}
