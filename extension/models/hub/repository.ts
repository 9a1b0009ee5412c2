import { buffer } from 'node:stream/consumers';
import { listFiles } from '@huggingface/hub';
import { InputError, messageOf } from '../../errors/errors';
import { tokenPageOf } from '../../errors/wording/downloads';
import { type Answer, attempts, PassingFault, request, type RequestOptions, retrying } from './request';

export interface HubFile {
  repository: string;
  /** Within its repository. */
  path: string;
  url: string;
  bytes: number;
  /** The hub knows a large file by its SHA-256, and a small one by its Git object id. */
  digest: { kind: 'sha256' | 'git'; hex: string };
}

export interface HubAccess extends RequestOptions {
  /** For a gated or private repository. */
  token?: string;
  /** A branch, a tag or a commit. By default the main branch. */
  revision?: string;
}

export async function listRepository(repository: string, access: HubAccess): Promise<HubFile[]> {
  const hub = hubUrl();
  const { revision = 'main' } = access;
  const fetchPage = async (url: string): Promise<Response> => {
    const { body, headers, isTokenRefused } = await askHub({ repository, url }, access);
    if (isTokenRefused) {
      access.onNotice?.(
        `Your access token has expired or is wrong. Going on without it; make a new one at ${tokenPageOf(hub)}.`,
      );
    }
    return new Response(await buffer(body), { headers });
  };
  const ask: typeof fetch = (url) => retrying(() => fetchPage(url as string), attempts.forListing, access);

  const files: HubFile[] = [];
  try {
    for await (const entry of listFiles({ repo: repository, revision, hubUrl: hub, recursive: true, fetch: ask })) {
      const { type, path, size, oid = '', lfs } = entry;
      if (type !== 'file') continue;
      const url = `${hub}/${repository}/resolve/${[revision, ...path.split('/')].map(encodeURIComponent).join('/')}`;
      const digest = lfs ? ({ kind: 'sha256', hex: lfs.oid } as const) : ({ kind: 'git', hex: oid } as const);
      files.push({ repository, path, url, bytes: size, digest });
    }
  } catch (error) {
    access.signal?.throwIfAborted();
    throw explainListing(error);
  }
  return files;
}

/** One request, whose answer is `ok`. */
export async function askHub(
  { repository, url }: Pick<HubFile, 'repository' | 'url'>,
  access: HubAccess,
  headers: Record<string, string> = {},
): Promise<Answer & { isTokenRefused?: boolean }> {
  const { token, signal } = access;
  // `fetch` drops the token when it is sent on to another host, as it is for every large file.
  const answer = await request(url, { ...headers, ...authorization(token) }, signal);
  if (answer.ok) return answer;
  // The hub refuses an expired token even where it needs none.
  const anonymous = token && answer.status === 401 ? await request(url, headers, signal) : undefined;
  if (!anonymous?.ok) throw errorForStatus(answer.status, repository, access);
  return { ...anonymous, isTokenRefused: true };
}

function authorization(token: string | undefined): Record<string, string> {
  // Checked here, since `fetch` would quote a bad one in its error.
  if (token && !/^[!-~]+$/.test(token)) {
    throw new InputError({ code: 'badHubToken', hub: hubUrl() });
  }
  return token ? { authorization: `Bearer ${token}` } : {};
}

function errorForStatus(status: number, repository: string, { token, revision }: HubAccess): InputError {
  if (![401, 403, 404].includes(status)) return new InputError({ code: 'unexpectedStatus', repository, status });
  return new InputError({ code: 'hubRefused', hub: hubUrl(), repository, status, revision, hasToken: Boolean(token) });
}

function explainListing(error: unknown): InputError {
  if (error instanceof PassingFault) return new InputError({ code: 'hubUnreachable', ...error.facts });
  if (error instanceof InputError) return error;
  return new InputError({ code: 'badListing', hub: hubUrl(), cause: messageOf(error) });
}

function hubUrl(): string {
  const url = process.env.HF_ENDPOINT || 'https://huggingface.co';
  if (/^\s*https?:/i.test(url) && URL.canParse(url)) return url.replace(/\/+$/, '');
  throw new InputError({ code: 'badHubAddress', url });
}
